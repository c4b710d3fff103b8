# Django, with its ORM, REST framework, Ninja and Channels.
language: python

aliases:
  web.Request:
    - django.http.**.HttpRequest
    - django.core.handlers.*.{WSGI,ASGI}Request
    - rest_framework.request.Request
    - "{django,rest_framework}.**.request"
    - django.urls.{path,re_path}.$0
    - django.views.**.{get,post,put,patch,delete,dispatch}.$0
    - rest_framework.decorators.{api_view,action}.$0
  django.urls.re_path: [django.conf.urls.url]
  ninja.Router: [ninja.NinjaAPI]

meanings:
  keep: ["django.utils.encoding.{force,smart}_{str,text,bytes}(0)", "django.utils.encoding.iri_to_uri(0)"]
  opaque:
    - django.shortcuts.{,a}get_{object,list}_or_404
    - django.contrib.auth.authenticate
    - django.forms.**.ModelForm.save
    - rest_framework.serializers.*Serializer.save
    - ~.objects.**.{create,aget,acreate,annotate,order_by,count}
    - ninja.Router.{get,post,put,patch,delete}.$0

sources:
  - typed_by: ["<int:NAME>", "<slug:NAME>", "<uuid:NAME>", '<NAME>\d', '<NAME>\w', "<NAME>[0-9", "<NAME>[a-z", '<NAME>[-\w', '<NAME>[\w']
    api:
      - django.urls.{path,re_path}.${1,2,3,4,5}
      - django.views.**.{get,post,put,patch,delete}.${1,2,3,4}
      - rest_framework.**.{get,post,put,patch,delete,retrieve,update,destroy,api_view,action}.${1,2,3,4}
      - ninja.Router.{get,post,put,patch,delete}.$*
  - api:
      - ~.{cleaned_data,validated_data}
      - django.views.**.kwargs
      - rest_framework.{views,viewsets,generics}.*.kwargs
  - kind: message
    api: ["channels.generic.websocket.*.receive{,_json}.$*"]

sanitisers:
  # Rows and models, which the input only selects.
  - api: ["~.{queryset,_meta}", ~.*filterset.qs, django_filters.**.qs]
  - families: [xss]
    api:
      - django.utils.html.{escape,conditional_escape,escapejs,format_html_join,json_script}
      - django.template.defaultfilters.{escape,force_escape}
      - django.template.loader.render_to_string
      - django.template.**.render
      - django.shortcuts.render
      - django.forms.utils.flatatt
      - django.middleware.csrf.get_token
  - families: [xss, redirect, ssrf]
    api: ["{django,rest_framework}.**.reverse{,_lazy}", django.utils.http.urlencode, ~.get_absolute_url, web.Request.GET.**.urlencode]
  - families: [path]
    api: [django.utils._os.safe_join, django.utils.text.get_valid_filename, django.core.files.utils.validate_file_name]
  - families: [sql]
    api: [~.ops.quote_name]

guards:
  - families: [redirect]
    api: ["django.utils.http.{url_has_allowed_host_and_scheme,is_safe_url}(0|url)"]
  - safe_if: returns
    api: ["django.core.validators.validate_{slug,ipv4_address,integer}"]

rules:
  - id: python.sql.django
    family: sql
    sinks:
      - ~.{objects,_default_manager}.**.raw(0|raw_query)
      - django.db.**.RawSQL(0|sql)
      - ~.extra(select|where|tables|order_by)
      - django.db.**.Func(template|function)
    bad:
      - |
        def search(request):
            return Order.objects.raw("select * from orders where ref = '%s'" % request.GET["ref"])
    good:
      - |
        def search(request):
            return Order.objects.raw("select * from orders where ref = %s", [request.GET["ref"]])

  - id: python.xss.django
    family: xss
    sinks:
      - api: ["django.utils.{safestring,html}.{mark_safe,SafeString,SafeText,format_html}"]
        trusts_callers: true
      # A library that writes a tag round its caller's value should have escaped it.
      - api: [django.utils.safestring.mark_safe]
        when: {0: '.*<\w+[^>]*=["'']'}
      - api: ["django.http.**.HttpResponse{,BadRequest,NotFound,Forbidden,ServerError,Gone}(0|content)"]
        when: {1|content_type: "absent|.*(html|svg).*"}
        without:
          - api: ["~.{Content-Type,Content-Disposition}="]
            unless: {0: ".*(html|svg).*"}
    bad:
      - |
        from django.http import HttpResponse
        def greet(request):
            return HttpResponse("Hello " + request.GET["name"])
    good:
      - |
        from django.http import HttpResponse
        from django.utils.html import format_html
        def greet(request):
            return HttpResponse(format_html("Hello {}", request.GET["name"]))

  - id: python.redirect.django
    family: redirect
    sinks:
      - django.shortcuts.redirect(0.<text>|to)
      - django.http.**.HttpResponse{,Permanent}Redirect(0|redirect_to)
    bad:
      - |
        from django.shortcuts import redirect
        def leave(request):
            return redirect(request.GET.get("next", "/"))
    good:
      - |
        from django.shortcuts import redirect
        from django.utils.http import url_has_allowed_host_and_scheme
        def leave(request):
            target = request.GET.get("next")
            return redirect(target if url_has_allowed_host_and_scheme(target, None) else "/")
