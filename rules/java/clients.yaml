# HTTP clients, and other calls that connect to a host.
language: java

aliases:
  spring.Rest:
    - org.springframework.web.client.{RestTemplate,RestOperations,AsyncRestTemplate}
    - org.springframework.**.RestTemplateBuilder.**.build

meanings:
  # A sink only when it is given a URL.
  keep:
    - org.apache.commons.io.IOUtils.{toString,toByteArray}(0)
  # These add to an address without changing its host.
  join_path:
    - ~.{UriComponentsBuilder,UriBuilder,URIBuilder,HttpUrl}.**.{path,pathSegment,queryParam,queryParams,setPath,addParameter,setParameter,addQueryParameter,addPathSegment,buildAndExpand}(this, 0..)

rules:
  - id: java.ssrf.clients
    family: ssrf
    sinks:
      - api: ["java.net.URL.{openConnection,openStream,getContent}(this)"]
        unless: {this: '.*\.(getResource|File|Path)'}
      - java.net.Socket
      - java.net.http.HttpRequest.**.{newBuilder,uri}
      - org.apache.{http,hc}.**.Http{Get,Post,Put,Patch,Delete,Head,Options}
      - org.apache.{http,hc}.**.Http{Get,Post,Put,Patch,Delete,Head,RequestBase}.{setURI,setUri}
      - org.apache.{http,hc}.**.{Request,RequestBuilder,ClassicRequestBuilder}.{Get,Post,Put,Delete,get,post,put,delete}
      - org.apache.commons.httpclient.methods.{Get,Post,Put,Delete,Head}Method
      - org.apache.commons.io.FileUtils.copyURLToFile
      - "{okhttp3,okhttp}.Request.Builder.**.url"
      - com.squareup.okhttp.Request.Builder.**.url
      - retrofit2.Retrofit.Builder.**.baseUrl
      - spring.Rest.{getForObject,getForEntity,postForObject,postForEntity,postForLocation,patchForObject,exchange,execute,put,delete,headForHeaders}
      - org.springframework.web.**.{WebClient,RestClient}.**.{create,baseUrl,uri}
      - "{javax,jakarta}.ws.rs.client.{Client,ClientBuilder}.**.target"
      - org.jsoup.Jsoup.connect
      - ~.Unirest.{get,post,put,patch,delete}
      - cn.hutool.http.{HttpUtil,HttpRequest}.{get,post,createGet,createPost,downloadFile,downloadBytes,downloadString}
      - org.asynchttpclient.**.prepare{Get,Post,Put,Delete}
      - org.eclipse.jetty.client.HttpClient.{GET,POST,newRequest}
      - io.vertx.**.WebClient.**.{getAbs,postAbs,putAbs,deleteAbs}
      - play.libs.ws.WSClient.url
      - api: [javax.imageio.ImageIO.read, "org.apache.commons.io.IOUtils.{toString,toByteArray}", org.springframework.core.io.UrlResource]
        when: {0: 'java\.net\.URL'}
        unless: {0: '.*(Stream|\.File|\.Path)'}
      - java.sql.DriverManager.getConnection
    bad:
      - |
        class A { void f(javax.servlet.ServletRequest in) { new java.net.URL(in.getParameter("url")).openStream(); } }
    good:
      - |
        class A { void f(javax.servlet.ServletRequest in) { new java.net.URL("https://example.org/" + in.getParameter("id")).openStream(); } }
