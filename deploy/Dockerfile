# From the top of the repository: docker build -f deploy/Dockerfile -t headway .
FROM python:3.11-slim-bookworm AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
RUN python -m venv /opt/headway
ENV PATH=/opt/headway/bin:$PATH
WORKDIR /src
COPY requirements.txt .
# PyPI's torch brings several GB of CUDA. Only torch comes from PyTorch's index, and all else from PyPI.
RUN pip install --no-deps --index-url https://download.pytorch.org/whl/cpu \
        "$(grep -o '^torch==[0-9.]*' requirements.txt)" \
    && pip install -r requirements.txt
COPY . .
RUN pip install --no-deps . && pip check

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /data headway \
    && install -d -m 700 -o headway -g headway /data /courses /backups
COPY --from=build /opt/headway /opt/headway
ENV PATH=/opt/headway/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    HEADWAY_DATABASE_URL=sqlite:////data/headway.db \
    HEADWAY_COURSES_FOLDER=/courses
USER 10001:10001
WORKDIR /courses
VOLUME ["/data", "/courses"]
EXPOSE 8080
HEALTHCHECK --start-period=60s \
    CMD ["python", "-I", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8080, timeout=10); c.request('GET', '/health'); raise SystemExit(c.getresponse().status != 200)"]
# Every folder in /courses that has a course.toml. There may be none yet.
CMD ["sh", "-c", "set --; for f in /courses/*/course.toml; do [ -e \"$f\" ] && set -- \"$@\" \"${f%/*}\"; done; exec headway serve --listen 0.0.0.0:8080 $SERVE_OPTIONS \"$@\""]
