"""Open cards: each polls the address once a second over a connection of its own, until standard input ends."""

import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit


def card(address, cookie, due, ended):
    polls = 0
    with closing(HTTPConnection(address.netloc)) as browser:
        while not ended.wait(max(0, due + polls - time.monotonic())):
            browser.request("GET", f"{address.path}?{address.query}", headers={"HX-Request": "1", "Cookie": cookie})
            with browser.getresponse() as reply:
                assert reply.status == 204
            polls += 1
    return polls


if __name__ == "__main__":
    address, count, cookie = urlsplit(sys.argv[1]), int(sys.argv[2]), f"yeke={input()}"
    start, ended = time.monotonic(), threading.Event()
    with ThreadPoolExecutor(count) as pool:
        cards = [pool.submit(card, address, cookie, start + number / count, ended) for number in range(count)]
        time.sleep(1)
        print("all are polling", flush=True)
        sys.stdin.read()
        ended.set()
        seconds = time.monotonic() - start
    print(sum(each.result() for each in cards) / seconds)
