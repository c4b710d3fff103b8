# Libraries that escape or clean text for a page, or check an address.
language: java

sanitisers:
  - families: [xss]
    api:
      - org.owasp.encoder.Encode.for*
      - org.owasp.esapi.**.{encodeForHTML,encodeForHTMLAttribute,encodeForJavaScript,encodeForCSS,encodeForURL,encodeForXML,encodeForXMLAttribute,getValidSafeHTML}
      - org.owasp.html.**.sanitize
      - org.owasp.validator.html.**.getCleanHTML
      - org.jsoup.Jsoup.clean
      - ~.{escapeHtml*,escapeHTML,escapeXml*,escapeXML,htmlEscape*,htmlEncode,xmlEscape,escapeEcmaScript,escapeJavaScript,javaScriptEscape}
      - com.google.common.{html,xml}.*Escapers.*.escape
      - cn.hutool.**.HtmlUtil.{escape,filter,cleanHtmlTag}
      - hudson.{Util,Functions}.escape
      - org.apache.wicket.**.escapeMarkup
      - org.apache.sling.xss.XSSAPI.{encodeFor*,filterHTML,getValid*}
      # The result is data in another format, and no page.
      - ~.{toJson,toJSONString,toJsonStr,writeValueAsString}
  - api:
      - org.owasp.esapi.**.{getValidInput,getValidRedirectLocation}

guards:
  - families: [redirect]
    api:
      - hudson.Util.isSafeToRedirectTo
  - api:
      - org.owasp.esapi.**.{isValidInput,isValidRedirectLocation,isValidFileName}(1)
  - families: [xss]
    api: [org.jsoup.Jsoup.isValid]
  - families: [sql, command, xss, path]
    api:
      - ~.InetAddresses.isInetAddress
      - ~.InetAddressValidator.**.isValid*
