# Evaluated code, templates, and the markup that templates trust.
language: python

aliases:
  markupsafe: [jinja2.utils]
  markupsafe.Markup: ["{flask,jinja2}.Markup"]

sanitisers:
  - families: [code]
    api: [repr]
  - families: [xss]
    api:
      - "{html,cgi,markupsafe,flask,jinja2}.escape"
      - markupsafe.Markup.{escape,format,join}
      - xml.sax.saxutils.{escape,quoteattr}
      - "{bleach,nh3}.**.{clean,clean_text}"
      - lxml.html.clean.**.clean_html
      - jinja2.**.{render,render_async}
      - ~.{*template,*tmpl,tpl,Template}.{render,render_async}
      - pygments.highlight
      - json.dumps

rules:
  - id: python.code.eval
    family: code
    sinks:
      - "{eval,exec,execfile}"
      - builtins.{eval,exec}
      - six.exec_
      - code.Interactive*.{runsource,runcode,push}
      - timeit.{timeit,repeat}(0.<text>)
      - runpy.run_{path,module}
      - "{pandas,numexpr}.{eval,evaluate}"
      - pandas.**.{query,eval}(0|expr)
      - sympy.**.{sympify,parse_expr}
      - js2py.eval_js
      - execjs.{eval,compile}
    bad:
      - |
        import flask
        eval(flask.request.form["formula"])
    good:
      - |
        import ast, flask
        ast.literal_eval(flask.request.form["formula"])

  - id: python.code.template
    family: code
    cwe: 1336
    message: Untrusted input is compiled as a template.
    advice: Keep the template fixed and pass the input as a variable, or render it in a sandbox.
    sinks:
      - flask.{render,stream}_template_string(0|source)
      - jinja2.**.{,Native}Template(0|source)
      - jinja2.**.{,Native}Environment.{from_string,compile_expression}(0|source)
      - flask.Flask.jinja_env.from_string
      - "{mako,tornado}.template.Template(0|text|template_string)"
      - django.template.Template(0|template_string)
      - django.template.{engines,Engine}.**.from_string
      - bottle.SimpleTemplate
      - chameleon.PageTemplate
    bad:
      - |
        from flask import render_template_string, request
        render_template_string("Hello " + request.args["name"])
    good:
      - |
        from flask import render_template_string, request
        render_template_string("Hello {{ name }}", name=request.args["name"])

  - id: python.code.import
    family: code
    cwe: 470
    status: shadow
    message: Untrusted input chooses a module to import.
    advice: Pick the module from a fixed list.
    sinks: [__import__, importlib.import_module, pydoc.locate, django.utils.module_loading.import_string]
    bad:
      - |
        import importlib, flask
        importlib.import_module(flask.request.args["plugin"])
    good:
      - |
        import importlib
        importlib.import_module("plugins.csv")

  - id: python.xss.markup
    family: xss
    sinks:
      - api: [markupsafe.Markup]
        trusts_callers: true
      # A library that writes a tag round its caller's value should have escaped it.
      - api: [markupsafe.Markup]
        when: {0: '.*<\w+[^>]*=["'']'}
    bad:
      - |
        import flask, markupsafe
        markupsafe.Markup("<b>%s</b>" % flask.request.args["name"])
    good:
      - |
        import flask, markupsafe
        markupsafe.Markup("<b>{}</b>").format(flask.request.args["name"])
