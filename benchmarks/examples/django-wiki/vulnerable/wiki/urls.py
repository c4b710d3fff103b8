"""The wiki's addresses."""

from django.urls import path

from . import views

urlpatterns = [
    path("search/", views.search),
    path("export/<str:page>/", views.export),
    path("leave/", views.leave),
    path("draft/", views.restore_draft),
]
