"""A Django site in one file: a query, a template and JSON, behind the usual middleware."""
import json

import django
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connection, models
from django.http import HttpResponse
from django.template import engines
from django.urls import path

settings.configure(
    SECRET_KEY="none", ROOT_URLCONF=__name__, ALLOWED_HOSTS=["*"],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
    TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates"}],
    MIDDLEWARE=[f"django.middleware.{name}Middleware" for name in (
        "security.Security", "common.Common", "csrf.CsrfView", "gzip.GZip", "locale.Locale")])
django.setup()


class Item(models.Model):
    name = models.CharField(max_length=40)
    price = models.DecimalField(max_digits=8, decimal_places=2)

    class Meta:
        app_label = "shop"


with connection.schema_editor() as editor:
    editor.create_model(Item)
Item.objects.bulk_create(Item(name=f"item <{i}>", price=i) for i in range(100))
PAGE = engines["django"].from_string(
    "{% for item in items %}{% if item.price > 3 %}<li>{{ item.name|title }} "
    "{{ item.price|floatformat:2 }}{% endif %}{% endfor %}{{ data }}")


def catalogue(request):
    items = Item.objects.filter(price__lt=40).order_by("name")
    return HttpResponse(PAGE.render(dict(items=items, data=json.dumps([i.name for i in items]))))


urlpatterns = [path("", catalogue)]
application = get_wsgi_application()
