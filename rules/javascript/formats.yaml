# Templates, escapers and validators; serialisers and XML; archives.
language: javascript

aliases:
  handlebars: [Handlebars, handlebars.create]
  dompurify: ["{DOMPurify,isomorphic-dompurify}"]
  archive.Entry:
    - ~.{on,once}.entry.$0
    - "{tar,unzipper}.**.{Entry,ReadEntry}"
    - "{yauzl,tar-stream}.{Entry,Headers}"
    - "{adm-zip,jszip,unzipper,node-stream-zip}.**.{getEntries,files,entries}"
    - "{adm-zip,jszip,unzipper}.**.{getEntries,files}.{forEach,map,filter}.$0"

sources:
  - kind: archive
    api:
      - archive.Entry.{path,name,linkname,linkpath,entryName}
      - jszip.**.loadAsync.forEach.$0
      - decompress.**.path

sanitisers:
  - families: [xss]
    api:
      - "{escape-html,sanitize-html,xss,striptags,serialize-javascript,html-escape,htmlencode,jsesc}"
      - "{lodash,validator,he,ent,html-escaper,html-entities,entities,mustache}.{escape,encode,encodeHTML,encodeXML,escapeUTF8}"
      - "{dompurify,xss,sanitizer,xss-filters,escape-goat}.**.{sanitize,escape,filterXSS,inHTMLData,htmlEscape}"
      - html-entities.*.encode
      - ~.{escapeExpression,escapeXML}
      - angular.**.DomSanitizer.sanitize
      # These escape what they put into a template.
      - "{ejs,pug,jade,mustache,nunjucks,eta,benchpress,benchpressjs}.**.{render,renderFile,renderString,compile,compileFile}"
      - handlebars.compile
      - react-dom.server.{renderToString,renderToStaticMarkup}
      - "{hono,lit,lit-html}.**.html"
  - api:
      - validator.{toInt,toFloat,toBoolean,toDate}
      - zod.**.{number,boolean,enum,uuid}.**.parse

guards:
  - api:
      - validator.{isInt,isFloat,isNumeric,isDecimal,isUUID,isAlpha,isAlphanumeric,isHexadecimal,isMongoId,isIn,isSlug}
      - uuid.validate
      - ~.ObjectId.isValid
  - families: [command, sql, code, path, xss]
    api: ["validator.{isIP,isFQDN}", semver.valid]

rules:
  - id: javascript.code.template
    family: code
    cwe: 1336
    message: Untrusted input is compiled as a template, which can run code.
    sinks:
      - trusts_callers: true
        api:
          - "{ejs,pug,jade,handlebars,dot,swig,twig,eta,hogan}.{render,compile,precompile,template}(0.<text>)"
          - nunjucks.**.{renderString,compile}
          - lodash.template
    bad: ["exports.hello = (req) => require('ejs').render('Hello, ' + req.query.name);"]
    good: ["exports.hello = (req) => require('ejs').render('Hello, <%= name %>', { name: req.query.name });"]
  - id: javascript.xss.template
    family: xss
    sinks: [handlebars.SafeString, nunjucks.runtime.SafeString, hono.html.raw]
    bad: ["exports.hello = (req) => new (require('handlebars').SafeString)(req.query.name);"]
    good: ["exports.hello = (req) => new (require('handlebars').SafeString)('<hr>');"]
  - id: javascript.deserialization.functions
    family: deserialization
    sinks:
      - "{node-serialize,serialize-to-js,funcster,cryo}.{unserialize,deserialize,deepDeserialize,parse}"
      - api: ["js-yaml.{load,loadAll}"]
        when: {1.schema: ".*(FULL_SCHEMA|js-types|extend).*"}
    bad: ["exports.load = (req) => require('node-serialize').unserialize(req.cookies.profile);"]
    good: ["exports.load = (req) => JSON.parse(req.cookies.profile);"]
  # It builds functions before release 4 only.
  - id: javascript.deserialization.yaml
    family: deserialization
    status: shadow
    sinks: ["js-yaml.{load,loadAll}"]
    bad: ["exports.load = (req) => require('js-yaml').load(req.body.text);"]
    good: ["exports.load = (req) => require('js-yaml').safeLoad(req.body.text);"]
  - id: javascript.xxe.entities
    family: xxe
    sinks:
      - api: ["{libxmljs,libxmljs2}.{parseXml,parseXmlString,parseXmlAsync}"]
        when: {1.noent|1.replaceEntities: "true"}
    bad: ["exports.load = (req) => require('libxmljs').parseXml(req.body.xml, { noent: true });"]
    good: ["exports.load = (req) => require('libxmljs').parseXml(req.body.xml);"]
