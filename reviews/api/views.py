"""The API's addresses. Its operations are loaded on first use: every command loads the URLs."""

import re
from collections.abc import Iterator
from http import HTTPStatus
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import Resolver404, resolve
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe

from reviews.models import Feature
from reviews.views.common.access import Request

Schema = dict[str, Any]
_ID_PARTS = 20
_PREFIX = "/api/v1/"
_REFUSED = {
    "description": "Refused",
    "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Refusal"}}},
}


@login_not_required
@csrf_exempt
@never_cache
def operation(request: Request, rest: str) -> HttpResponse:
    """A token is the only way in, so a browser's cookies count for nothing."""
    try:
        route = request.resolver_match = resolve(f"/{_with_key(rest)}", "reviews.api.operations")
    except Resolver404:
        detail = "There is no such operation. /api/ lists them."
        return JsonResponse({"detail": detail}, status=HTTPStatus.NOT_FOUND)
    response: HttpResponse = route.func(request, **route.kwargs)
    return response


def _with_key(path: str) -> str:
    """Put a feature's key in place of its id. An id that is a number is written as id:12.

    An id that no feature has becomes the key 0, so that the token is checked before that is said.
    """
    if not (
        found := re.fullmatch(r"projects/([^/]+)/features/(?![0-9]+(?:/|$))(?:id:)?(.+)", path)
    ):
        return path
    name, parts = found[1], found[2].split("/", _ID_PARTS)
    # An id can hold slashes, as a branch's name can, so each way to split the rest is tried.
    splits = {"/".join(parts[:at]): parts[at:] for at in range(len(parts), 0, -1)}
    keys = dict(
        Feature.objects.filter(project__name=name, ident__in=splits).values_list("ident", "pk")
    )
    ident = next((each for each in splits if each in keys), None)
    return "/".join(
        [f"projects/{name}/features", *([str(keys[ident]), *splits[ident]] if ident else ["0"])]
    )


def _document() -> Schema:
    from reviews.api.answer_shapes import Refusal
    from reviews.api.operations import api

    document = dict(api.get_openapi_schema(path_prefix=_PREFIX))
    document["components"]["schemas"]["Refusal"] = Refusal.model_json_schema()
    for methods in document["paths"].values():
        for about in methods.values():
            about["responses"]["4XX"] = _REFUSED
    return document


@login_not_required
@require_safe
def openapi(request: Request) -> HttpResponse:
    return JsonResponse(_document())


@login_not_required
@require_safe
def manual(request: Request) -> HttpResponse:
    document = _document()
    shapes = {
        name: {"values": schema.get("enum"), "fields": list(_fields(schema))}
        for name, schema in sorted(document["components"]["schemas"].items())
    }
    context = {"operations": list(_operations(document)), "shapes": shapes}
    return render(request, "api.html", context)


def _operations(document: Schema) -> Iterator[Schema]:
    for path, methods in document["paths"].items():
        for method, about in methods.items():
            status, answer = next(iter(about["responses"].items()))
            yield {
                "method": method.upper(),
                "path": path,
                "about": about["description"],
                "query": [each["name"] for each in about["parameters"] if each["in"] == "query"],
                "takes": _shape_of(about.get("requestBody")),
                "status": status,
                "gives": _shape_of(answer),
            }


def _shape_of(body: Schema | None) -> str:
    return (
        _kind(json["schema"]) if body and (json := body["content"].get("application/json")) else ""
    )


def _fields(schema: Schema) -> Iterator[Schema]:
    for name, field in schema.get("properties", {}).items():
        is_optional, about = name not in schema.get("required", ()), field.get("description", "")
        yield {"name": name, "kind": _kind(field), "is_optional": is_optional, "about": about}


def _kind(schema: Schema) -> str:
    if "$ref" in schema:
        return re.sub(".*/", "", schema["$ref"])
    if "anyOf" in schema or "allOf" in schema:
        return " or ".join(map(_kind, schema.get("anyOf") or schema["allOf"]))
    if "enum" in schema:
        return " or ".join(f'"{value}"' for value in schema["enum"])
    return f"list of {_kind(schema['items'])}" if "items" in schema else str(schema["type"])
