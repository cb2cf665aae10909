ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore
WORKDIR /src
COPY requirements.txt requirements-dev.txt ./
RUN python3 -m venv --without-pip /opt/memos-gateway \
    && python3 -m pip --python /opt/memos-gateway/bin/python install --no-deps --only-binary :all: -r requirements.txt \
    && python3 -m pip install -c requirements-dev.txt hatchling
COPY pyproject.toml README.md LICENSE ./
COPY cache cache
COPY metrics metrics
COPY service service
RUN python3 -m hatchling build -t wheel \
    && python3 -m pip --python /opt/memos-gateway/bin/python install --no-deps dist/*.whl

FROM ${BASE}
LABEL org.opencontainers.image.title=memos-gateway org.opencontainers.image.licenses=MIT
COPY --from=build /opt/memos-gateway /opt/memos-gateway
ENV PATH=/opt/memos-gateway/bin:$PATH HTTP_HOST=0.0.0.0
USER 10001:10001
EXPOSE 3000
HEALTHCHECK --interval=15s --start-period=15s CMD ["python", "-c", "import os, http.client as h; c = h.HTTPConnection('127.0.0.1', int(os.environ.get('HTTP_PORT') or 3000)); c.request('GET', '/health'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["memos-gateway"]
CMD ["--http"]
