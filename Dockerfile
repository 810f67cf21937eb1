FROM python:3.12-slim

# Hugging Face Spaces runs a container as user 1000.
RUN useradd --create-home --uid 1000 triage \
    && install --directory --owner triage /data \
    && install --directory --owner triage --mode 1777 /opt/triage-cache

WORKDIR /src
COPY requirements.txt ./
RUN pip install --no-cache-dir --requirement requirements.txt
COPY pyproject.toml README.md ./
COPY migrations migrations
COPY seed seed
COPY app app
RUN pip install --no-cache-dir --no-deps .

USER triage
WORKDIR /home/triage
ENV TRIAGE_HOST=0.0.0.0 TRIAGE_ALLOWED_HOSTS=localhost PYTHONUNBUFFERED=1 \
    TRIAGE_DATA_DIR=/data TRIAGE_CACHE_DIR=/opt/triage-cache

# Fetches the embedded Postgres now, so that a container starts with no network.
ARG EMBEDDED_POSTGRES=yes
RUN if [ "$EMBEDDED_POSTGRES" = yes ]; then \
        TRIAGE_DATA_DIR=/tmp/build triage-gym db migrate \
        && rm -rf /tmp/build "$TRIAGE_CACHE_DIR/packages"; \
    fi

EXPOSE 7860
HEALTHCHECK --interval=10s --timeout=8s --start-period=60s \
    CMD ["env", "no_proxy=*", "python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:7860/ready')"]
CMD ["triage-gym", "serve"]
