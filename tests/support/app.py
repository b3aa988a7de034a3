"""A web app with no dependencies, in the pieces that a generator would write."""

START = "python3 -m http.server --bind 127.0.0.1 $PORT"


def page(body):
    head = '<meta name="viewport" content="width=device-width"><title>Tally</title>'
    return f'<!DOCTYPE html><html lang="en">{head}<main><h1>Tally</h1>{body}</main></html>\n'
