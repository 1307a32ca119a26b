FROM python:3.11-slim AS build
RUN python -m venv /opt/narxis
COPY . /source
RUN /opt/narxis/bin/pip install --no-cache-dir --constraint /source/constraints.txt /source

FROM python:3.11-slim
COPY --from=build /opt/narxis /opt/narxis
RUN useradd --uid 10001 --create-home narxis && install --directory --owner narxis /data
USER 10001
WORKDIR /data

# The kernels are compiled for the CPU that builds the image. The cache stays writable, so that
# on another kind of CPU they are compiled again at the first start, at that CPU's full speed.
ENV PATH=/opt/narxis/bin:$PATH NUMBA_CACHE_DIR=/home/narxis/kernels PYTHONUNBUFFERED=1
RUN ["python", "-c", "from narxis.core.job.warmup import warm_up; warm_up()"]

EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=120s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
CMD ["narxis", "serve", "--host", "0.0.0.0", "--port", "8000", "--data-dir", "/data"]
