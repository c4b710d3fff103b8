# Formats that can build any object, the model files that hold them, and XML.
language: python

aliases:
  pickle: [cPickle, _pickle, six.moves.cPickle, dill, cloudpickle, pickle5]
  lxml.etree.XMLParser: [lxml.etree.ETCompatXMLParser]

sanitisers:
  - families: [deserialization]
    api: ["{pickle,yaml,jsonpickle,marshal}.{dumps,dump,encode}"]
  # These fail unless the application itself signed the data.
  - api:
      - itsdangerous.**.{loads,unsign}
      - django.core.signing.**.{loads,unsign}
      - cryptography.fernet.{,Multi}Fernet.decrypt

rules:
  - id: python.deserialization.pickle
    family: deserialization
    sinks:
      - pickle.{load,loads}(0|file|data)
      - jsonpickle.{decode,loads}
      - shelve.open
      - api: [pickle.Unpickler]
        with: [pickle.Unpickler.load]
    bad:
      - |
        import base64, pickle, flask
        pickle.loads(base64.b64decode(flask.request.cookies["cart"]))
    good:
      - |
        import base64, json, flask
        json.loads(base64.b64decode(flask.request.cookies["cart"]))

  - id: python.deserialization.yaml
    family: deserialization
    advice: Use `yaml.safe_load`.
    sinks:
      - yaml.unsafe_load{,_all}(0|stream)
      - api: ["yaml.load{,_all}(0|stream)"]
        when: {1|Loader: 'absent|yaml\.(\w+\.)?C?(Unsafe|Full)?Loader'}
      - api: ["ruamel.yaml.YAML.load"]
        with:
          - api: [ruamel.yaml.YAML]
            when: {typ: unsafe}
    bad:
      - |
        import flask, yaml
        yaml.load(flask.request.data, Loader=yaml.Loader)
    good:
      - |
        import flask, yaml
        yaml.load(flask.request.data, Loader=yaml.SafeLoader)

  - id: python.deserialization.model
    family: deserialization
    advice: Load only weights, as `safetensors` and `weights_only=True` do.
    sinks:
      - api: ["torch.load(0|f)"]
        unless: {weights_only: "true"}
      - api: ["numpy.load(0|file)"]
        when: {allow_pickle: "true"}
      - "{joblib,paddle}.load"
      - pandas.read_pickle
      - "{keras,tensorflow}.**.models.load_model"
      - api: ["transformers.*.from_pretrained(0|pretrained_model_name_or_path)"]
        when: {trust_remote_code: "true"}
    bad:
      - |
        import flask, torch
        torch.load(flask.request.files["model"])
    good:
      - |
        import flask, torch
        torch.load(flask.request.files["model"], weights_only=True)

  - id: python.deserialization.marshal
    family: deserialization
    status: shadow
    sinks:
      - marshal.{load,loads}
    bad:
      - |
        import flask, marshal
        marshal.loads(flask.request.data)
    good:
      - |
        import marshal
        marshal.loads(b"N")

  - id: python.xxe.entities
    family: xxe
    sinks:
      # Before its version 5, lxml resolves entities unless told not to.
      - api: ["lxml.{etree,objectify}.{fromstring,XML,parse}(0|text|source)"]
        when: {1|parser: absent}
      - api: ["lxml.{etree,objectify}.{fromstring,XML,parse}(0|text|source)"]
        nearby: file
        with:
          - api: [lxml.etree.XMLParser]
            when: {resolve_entities: "true|absent"}
        unless: {1|parser: ".*HTMLParser"}
      - api: ["lxml.etree.iterparse(0|source)"]
        when: {resolve_entities: "true|absent"}
      - api: ["xml.dom.{minidom,pulldom}.{parse,parseString}", "xml.sax.make_parser.{parse,feed}"]
        with:
          - api: [~.setFeature]
            when: {0: ".*external.(ges|general-entities)", 1: "true|1"}
    bad:
      - |
        import flask
        from lxml import etree
        etree.fromstring(flask.request.data, etree.XMLParser(resolve_entities=True))
    good:
      - |
        import flask
        from lxml import etree
        etree.fromstring(flask.request.data, etree.XMLParser(resolve_entities=False))

  - id: python.xpath.query
    family: xpath
    sinks:
      - ~.{xpath,xpathEval}(0|_path)
      - lxml.etree.{XPath,ETXPath}(0|path)
      - lxml.**.{findall,findtext,iterfind}
      - elementpath.{select,iter_select}(1|path)
      - elementpath.Selector(0|path)
    bad:
      - |
        import flask, lxml.etree
        lxml.etree.parse("users.xml").xpath(f"//user[@name='{flask.request.args['name']}']")
    good:
      - |
        import flask, lxml.etree
        lxml.etree.parse("users.xml").xpath("//user[@name=$name]", name=flask.request.args["name"])
