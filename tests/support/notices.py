from app.platform import outbox


def add_notices(event="drift.found", about="1", text="Something happened.", cluster_id=None):
    for destination in outbox.subscribers(event, cluster_id):
        outbox.notify(destination, event, about, text, "/operations/1")
