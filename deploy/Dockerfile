# From the top of the checkout: docker build -f deploy/Dockerfile -t yeke .
FROM python:3.11-slim-bookworm AS build
RUN apt-get update \
 && apt-get install -y --no-install-recommends git openssh-client \
 && python -m venv /opt/yeke
COPY requirements.txt /src/
RUN /opt/yeke/bin/pip install --no-cache-dir --no-deps --requirement /src/requirements.txt
COPY . /src
RUN /opt/yeke/bin/pip install --no-cache-dir --no-deps /src
# This installs the pinned kustomize, Helm 3, Helm 4, oras and redis-server, so that a start needs no network.
RUN YEKE_PROGRAMS_DIR=/opt/programs /opt/yeke/bin/yeke doctor programs \
 && rm -r /opt/programs/downloads

FROM python:3.11-slim-bookworm
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates git openssh-client tini \
 && rm -r /var/lib/apt/lists/* \
 && groupadd --gid 10001 yeke \
 && useradd --uid 10001 --gid 10001 --home-dir /var/lib/yeke yeke \
 && install -d -m 700 -o yeke -g yeke /var/lib/yeke
COPY --from=build /opt /opt
ENV PATH=/opt/yeke/bin:$PATH \
    YEKE_DATA_DIR=/var/lib/yeke \
    YEKE_PROGRAMS_DIR=/opt/programs
USER 10001:10001
WORKDIR /var/lib/yeke
RUN --network=none yeke doctor programs
VOLUME /var/lib/yeke
EXPOSE 8080
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8080); c.request('GET', '/readyz'); exit(c.getresponse().status != 200)"]
# tini reaps the ssh connections that outlive their git.
ENTRYPOINT ["tini", "--", "yeke"]
CMD ["serve", "--host", "0.0.0.0"]
