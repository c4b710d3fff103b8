# Outgoing requests through Net::HTTP, open-uri, Faraday, HTTParty and other clients, and their TLS options.
language: ruby

meanings:
  keep:
    - ~.URI.{join,encode,escape}(0..)

rules:
  - id: ruby.ssrf.clients
    family: ssrf
    sinks:
      - Net.{HTTP,FTP}(0)
      - Net.HTTP.{start,get_response,get_print,post_form}(0)
      - api: ["Net.HTTP.{get,post}(0)"]
        without: [Net.HTTP, Net.HTTP.start]
      - "{URI,OpenURI}.{open,open_uri}(0)"
      - ~.URI.**.{open,read}(this)
      - ~.{self,Kernel}.open(0.<text>)
      - "{HTTParty,RestClient,Excon,Typhoeus,HTTP,HTTPX,HTTPClient,Curl,Mechanize,Down}.**.{get,post,put,patch,delete,head,get_content,download}(0)"
      - Faraday.{get,post,put,patch,delete,head}(0.<text>)
      - Faraday(0.<text>|url)
      - RestClient.Request.execute(url)
      - "{RestClient,Typhoeus}.{Resource,Request}(0.<text>|url)"
      - "{Excon,TCPSocket}(0)"
      - "{TCPSocket,Socket}.{open,tcp}(0)"
    bad:
      - Net::HTTP.get(URI(params[:feed]))
      - URI.parse(params[:feed]).open
    good:
      - 'Net::HTTP.get(URI("https://feeds.example/#{params[:feed]}"))'

  - id: ruby.tls.verification
    family: tls
    sinks:
      - api: [~.verify_mode=]
        when: {0: OpenSSL.SSL.VERIFY_NONE}
      - api: [Net.HTTP.start, URI.open, "?.self.open"]
        when: {verify_mode|ssl_verify_mode: OpenSSL.SSL.VERIFY_NONE}
      - api: [Faraday, Excon, "HTTParty.{get,post,put,delete}", RestClient.Request.execute, RestClient.Resource]
        when: {ssl.verify|verify|verify_ssl|ssl_verify_peer: "false|OpenSSL.SSL.VERIFY_NONE"}
    bad:
      - Net::HTTP.new("shop.example").verify_mode = OpenSSL::SSL::VERIFY_NONE
    good:
      - Net::HTTP.new("shop.example").verify_mode = OpenSSL::SSL::VERIFY_PEER
