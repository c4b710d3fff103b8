"""The wiki's pages."""

import json

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.utils.html import escape

from .export import to_pdf


def search(request: HttpRequest) -> HttpResponse:
    term = request.GET.get("q", "")
    return HttpResponse(f"<h1>No page mentions {escape(term)}</h1>")


def export(request: HttpRequest, page: str) -> HttpResponse:
    to_pdf(page, paper=request.GET.get("paper", "a4"))
    return HttpResponse("<p>Exported.</p>")


def leave(request: HttpRequest) -> HttpResponse:
    target = request.GET.get("next", "/")
    if target not in ("/", "/search/"):
        target = "/"
    return HttpResponseRedirect(target)


def restore_draft(request: HttpRequest) -> HttpResponse:
    return JsonResponse(json.loads(request.body))
