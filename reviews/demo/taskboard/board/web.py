"""What a route answers with."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Response:
    body: str = ""
    status: int = 200
    content_type: str = "text/html"
    headers: dict[str, str] = field(default_factory=dict)


def redirect(path):
    return Response(status=303, headers={"Location": path})
