FROM python:3.12-slim-bookworm

RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap chromium curl git openssh-client \
    && rm -rf /var/lib/apt/lists/*
# Add the toolchains that your projects need here: commands can use only what the worker has.

COPY . /source
RUN pip install --no-cache-dir '/source[browser,postgres,otel]' \
    && useradd --create-home harnessweb \
    && install --directory --owner harnessweb /data

USER harnessweb
WORKDIR /data
ENV HARNESSWEB_HOME=/data HARNESSWEB_LOG_FORMAT=json
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["harnessweb"]
CMD ["serve", "--host", "0.0.0.0"]
