# The DOM, jQuery, React, Angular, Vue and Electron.
language: javascript

aliases:
  window: ["{globalThis,self,top,parent,global}", "?.{window,$window}"]
  document: [window.document, "?.{document,doc}", ~.ownerDocument]
  location: ["{window,document}.location"]
  jQuery: ["{$,jquery,Zepto,cash-dom}", "~.jQuery", window.$, "?.{$,jQuery,$*}", "?.*.$*", angular.element]
  eval: [window.eval]
  fetch: [window.fetch]
  localStorage: [sessionStorage, "window.{localStorage,sessionStorage}"]

meanings:
  same:
    - react.{useCallback,memo,forwardRef}(0)
    - "{mobx-react,mobx-react-lite}.observer(0)"
  lookup:
    - jQuery.**.{text,val,attr,prop,css,data,addClass,removeClass,toggleClass,find,closest,children,on}(this)
  opaque:
    - jQuery.{ajax,get,post,getJSON}
    - ~.{getElementById,getElementsByClassName,getElementsByTagName,querySelector,querySelectorAll}

sources:
  - kind: browser
    families: [xss, code, redirect, prototype]
    api:
      - location.{hash,search}
      - window.name
      - "{react-router,react-router-dom,next,vue-router,remix-run}.**.{useParams,useSearchParams}"
      - "{react-router,react-router-dom}.useLocation.{search,hash}"
      - next.router.useRouter.query
      - vue-router.useRoute.{query,params,hash}
      - ~.$route.{query,params,hash}
      - ~.$location.{search,hash}
      - angular.router.ActivatedRoute.**.{params,queryParams,paramMap,queryParamMap,fragment}
  # Going to the page's own address is no redirect.
  - kind: browser
    families: [xss, code, prototype]
    api: ["location.{href,pathname,toString}", "document.{URL,documentURI,baseURI,referrer}"]
  - kind: browser
    families: [xss, code, redirect, prototype]
    api: [window.addEventListener.message.$0.data, addEventListener.message.$0.data]
  - kind: stored
    families: [xss]
    api: [document.cookie]
  # A library cannot know whose text a page shows, and must not write it back as markup.
  - kind: library
    families: [xss]
    api: ["~.{textContent,innerText}"]
  - kind: library
    families: [xss]
    api: ["jQuery.**.{val,text}"]
    when: {"0": absent}
  - kind: library
    families: [xss]
    api: ["jQuery.**.{attr,data}", ~.getAttribute]
    when: {"0": "data-.*|title|alt|href|label|placeholder|target|value", "1": absent}

sanitisers:
  # What the DOM serialises is escaped.
  - families: [xss]
    api: ["~.{innerHTML,outerHTML}", "~.{createTextNode,createElement}"]

rules:
  - id: javascript.xss.dom
    family: xss
    sinks:
      - ~.{innerHTML,outerHTML,srcdoc}=
      - ~.insertAdjacentHTML(1)
      - ~.{createContextualFragment,setHTMLUnsafe}
      - document.{write,writeln}(0..)
    bad: ["document.body.innerHTML = 'Hello, ' + location.hash;"]
    good: ["document.body.textContent = 'Hello, ' + location.hash;"]
  - id: javascript.xss.jquery
    family: xss
    sinks:
      - jQuery.**.html(0.<text>)
      # A caller mostly gives these an element.
      - api: ["jQuery.**.{append,prepend,before,after,replaceWith,wrap,wrapAll,wrapInner,parseHTML}(0.<text>)"]
        trusts_callers: true
      - api: [jQuery(0.<text>)]
        # What starts with `#`, or stands in an attribute test, is taken for a selector.
        unless: {"0": '[#.\[].*|[^<]*\[[\w-]+.?=.?.?|location\.hash'}
        trusts_callers: true
      - api: [jQuery(0.<text>)]
        when: {"0": 'location\.hash\.(slice|substr|substring|replace|split)'}
        unless: {"0": '[^<]*\[[\w-]+.?=.?.?'}
      - ?.**.html(0.<text>)
      - d3.**.html(0.<text>)
      - api: ["jQuery(0.<text>)", document.createElement, "jQuery.**.{append,prepend,before,after}(0.<text>)"]
        when: {"0": '\s*<([!/a-df-kmnpsu]|li|t[adhir]|\w+ |$).*'}
    bad: ["$('#out').html(decodeURIComponent(location.search));"]
    good: ["$('#out').text(decodeURIComponent(location.search));"]
  - id: javascript.xss.component
    family: xss
    sinks:
      - jsx.*.dangerouslySetInnerHTML=(0.__html)
      - "{react,preact}.{createElement,h}(1.dangerouslySetInnerHTML.__html)"
      - jsx.iframe.srcDoc=
      - ~.{bypassSecurityTrustHtml,bypassSecurityTrustScript,bypassSecurityTrustUrl,bypassSecurityTrustResourceUrl}
      - ~.$sce.{trustAsHtml,trustAsJs}
      - vue.h(1.innerHTML)
      - "{lit,lit-html}.**.unsafeHTML"
      - ember.**.htmlSafe
      - "{html-react-parser,react-html-parser}"
    bad: ["export const Note = () => <p dangerouslySetInnerHTML={{ __html: location.hash }} />;"]
    good: ["export const Note = () => <p>{location.hash}</p>;"]
  - id: javascript.redirect.location
    family: redirect
    sinks:
      - "{window,document}.location="
      - location.{href=,assign,replace}
      - window.open
      - electron.shell.openExternal
    bad: ["location.href = new URLSearchParams(location.search).get('next');"]
    good: ["location.href = '/search' + location.search;"]
  - id: javascript.code.browser
    family: code
    sinks:
      - ~.executeJavaScript
      - ~.{$compile,$eval}(0.<text>)
      - vue.compile
      - api: ["{setTimeout,setInterval}", "window.{setTimeout,setInterval}"]
        when: {"0": '[\w.]+\(.*'}
    bad: ["setTimeout('show(' + location.hash + ')', 10);"]
    good: ["setTimeout(() => show(location.hash), 10);"]
