FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/primarysite \
    && /opt/primarysite/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim-bookworm
RUN groupadd --gid 10001 primarysite \
    && useradd --uid 10001 --gid 10001 --home-dir /var/lib/primarysite --shell /usr/sbin/nologin primarysite \
    && install -d -o primarysite -g primarysite -m 700 /var/lib/primarysite /backups
COPY --from=build /opt/primarysite /opt/primarysite
ENV PATH=/opt/primarysite/bin:$PATH \
    PRIMARYSITE_HOME=/var/lib/primarysite
USER 10001:10001
WORKDIR /var/lib/primarysite
ENTRYPOINT ["primarysite"]
CMD ["--help"]
