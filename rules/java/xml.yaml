# XML parsers and their hardening, XPath and XSLT.
language: java

aliases:
  javax.xml.xpath.XPath: [~.newXPath]

sanitisers:
  - families: [xpath]
    api: [org.owasp.esapi.**.encodeForXPath]

rules:
  - id: java.xxe.parsers
    family: xxe
    sinks:
      # A parser that is made in another file may be hardened there.
      - api:
          - javax.xml.parsers.**.{DocumentBuilder,newDocumentBuilder,SAXParser,newSAXParser}.parse
          - ~.{XMLReader,getXMLReader,createXMLReader}.parse
          - javax.xml.stream.XMLInputFactory.**.{createXMLStreamReader,createXMLEventReader}
          - javax.xml.transform.**.{Transformer,newTransformer}.transform
          - javax.xml.validation.**.{newSchema,validate}
          - org.dom4j.io.SAXReader.read
          - org.jdom{,2}.input.SAXBuilder.build
          - org.apache.commons.digester{,3}.Digester.parse
        unless: {0: ".*DOMSource"}
        nearby: file
        with:
          - javax.xml.**.{DocumentBuilder,SAXParser,XMLInput,Transformer,Schema}Factory.{newInstance,newFactory,newDefaultInstance}
          - ~.{createXMLReader,SAXReader,SAXBuilder,Digester}
        without:
          - api: ["~.{setFeature,setProperty}"]
            when: {0: ".*disallow.doctype.*", 1: "(.*\\.)?true"}
          - api: ["~.{setFeature,setProperty}"]
            when: {0: ".*(external.general.entities|support.?dtd|supporting.?external.?entities)", 1: "(.*\\.)?false"}
          - api: ["~.{setAttribute,setProperty}"]
            when: {0: ".*access.?external.?dtd"}
          - api: [~.setFeature]
            when: {0: ".*secure.processing", 1: "true"}
          - ~.{setEntityResolver,setXMLResolver}
    bad:
      - |
        class A { void f(javax.servlet.ServletRequest in) { javax.xml.parsers.DocumentBuilderFactory.newInstance().newDocumentBuilder().parse(in.getInputStream()); } }
    good:
      - |
        class A { void f(javax.servlet.ServletRequest in) {
          var factory = javax.xml.parsers.DocumentBuilderFactory.newInstance();
          factory.setFeature("http://apache.org/xml/features/disallow-doctype-decl", true);
          factory.newDocumentBuilder().parse(in.getInputStream()); } }

  - id: java.xpath.query
    family: xpath
    sinks:
      - javax.xml.xpath.XPath.{compile,evaluate,evaluateExpression}
      - org.dom4j.**.{selectNodes,selectSingleNode,selectObject,valueOf,createXPath}
      - org.jdom2.xpath.XPathFactory.**.compile
      - org.jaxen.**.{DOM,Dom4j,JDOM}XPath
      - org.apache.xpath.XPathAPI.{eval,selectNodeList,selectSingleNode}(1)
      - net.sf.saxon.s9api.**.{XPath,XQuery,newXPath,newXQuery}Compiler.{compile,evaluate}
      - javax.xml.xquery.**.{prepareExpression,executeQuery}
    bad:
      - |
        class A { void f(javax.servlet.ServletRequest in, javax.xml.xpath.XPath x) { x.compile("//user[@name='" + in.getParameter("name") + "']"); } }
    good:
      - |
        class A { void f(javax.xml.xpath.XPath x) { x.compile("//user[@name=$name]"); } }

  - id: java.code.xslt
    family: code
    sinks:
      - api: ["javax.xml.transform.TransformerFactory.**.{newTransformer,newTemplates}"]
        trusts_callers: true
        nearby: file
        without:
          - api: [~.setFeature]
            when: {0: ".*secure.processing", 1: "true"}
    bad:
      - |
        class A { void f(javax.servlet.ServletRequest in, javax.xml.transform.TransformerFactory t) { t.newTransformer(new javax.xml.transform.stream.StreamSource(in.getReader())); } }
    good:
      - |
        class A { void f(javax.xml.transform.TransformerFactory t) { t.newTransformer(new javax.xml.transform.stream.StreamSource("page.xsl")); } }
