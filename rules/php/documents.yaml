# XML, XPath and template engines.
language: php

aliases:
  Twig.Environment: [Twig_Environment, "?.{twig,$twig}"]

sanitisers:
  # These engines escape what they are given.
  - families: [xss]
    api:
      - Twig.Environment.**.render
      - Mustache_Engine.render
      - Latte.Engine.renderToString
      - ?.**.{render,renderView,renderPartial}
      - twig_escape_filter

rules:
  - id: php.code.templates
    family: code
    cwe: 1336
    sinks:
      - Twig.Environment.createTemplate(0)
      - Twig.Loader.ArrayLoader(0.*)
      - ~.Blade.{render,compileString}(0)
      - api: ["~.{Smarty,smarty,$smarty}.{fetch,display}(0)"]
        when: {0: "(string|eval):.*"}
    bad:
      - <?php $twig->createTemplate('Hello ' . $_GET['name'])->render([]);
    good:
      - <?php $twig->createTemplate('Hello {{ name }}')->render(['name' => $_GET['name']]);

  - id: php.xxe.entities
    family: xxe
    sinks:
      - api: ["simplexml_load_string(0)"]
        when: {2|$options: "LIBXML_(NOENT|DTDLOAD|DTDVALID)"}
      - api: ["SimpleXMLElement(0)", "~.loadXML(0)"]
        when: {1|$options: "LIBXML_(NOENT|DTDLOAD|DTDVALID)"}
      - api: ["XMLReader.{XML,xml}(0)"]
        when: {2: "LIBXML_(NOENT|DTDLOAD|DTDVALID)"}
    bad:
      - <?php simplexml_load_string(file_get_contents('php://input'), 'SimpleXMLElement', LIBXML_NOENT);
    good:
      - <?php simplexml_load_string(file_get_contents('php://input'));

  - id: php.xpath.query
    family: xpath
    sinks:
      - "{DOMXPath,DOMXpath,DomXPath}.{query,evaluate}(0)"
      - ~.{xpath,filterXPath}(0)
    bad:
      - <?php (new DOMXPath($users))->query("//user[@name='{$_GET['name']}']");
    good:
      - <?php (new DOMXPath($users))->query('//user[' . (int) $_GET['position'] . ']');
