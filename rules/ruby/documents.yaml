# XML and XPath through Nokogiri, REXML and LibXML.
language: ruby

rules:
  - id: ruby.xxe.entities
    family: xxe
    sinks:
      - api: ["Nokogiri.XML(0)", "Nokogiri.XML.**.parse(0)", "LibXML.XML.{Parser,Document}.string(0)"]
        when: {3|options: ".*\\.(NOENT|DTDLOAD)"}
      - api: ["Nokogiri.XML(0)", "Nokogiri.XML.**.parse(0)"]
        with: ["~.{noent,dtdload}"]
        nearby: file
    bad:
      - Nokogiri::XML(request.body.read) { |config| config.noent }
    good:
      - Nokogiri::XML(request.body.read)

  - id: ruby.xpath.query
    family: xpath
    sinks:
      - ~.{xpath,at_xpath}(0)
      - REXML.XPath.{first,match,each}(1)
      - REXML.Document.**.get_elements(0)
    bad:
      - 'users.xpath("//user[@name=''#{params[:name]}'']")'
    good:
      - 'users.xpath("//user[@name=$name]", nil, name: params[:name])'
