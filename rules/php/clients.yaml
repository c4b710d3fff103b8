# Outgoing requests through streams, cURL, Guzzle, Symfony's and Laravel's clients and WordPress, and their TLS options.
language: php

aliases:
  GuzzleHttp.Client:
    - GuzzleHttp.ClientInterface
    - Symfony.Contracts.HttpClient.HttpClientInterface
    - Symfony.Component.HttpClient.HttpClient.create
    - ?.{httpClient,$httpClient,guzzle,$guzzle}

meanings:
  opaque: [curl_exec, curl_getinfo, curl_error]

rules:
  - id: php.ssrf.streams
    family: ssrf
    sinks:
      - "{file_get_contents,get_headers,get_meta_tags,fsockopen,pfsockopen,stream_socket_client,SoapClient,ftp_connect}(0)"
      - api: ["{fopen,readfile,file,copy}(0)"]
        when: {0: "https?://.*"}
    bad:
      - <?php $page = file_get_contents('https://' . $_GET['host'] . '/status');
    good:
      - <?php $page = file_get_contents('https://status.example/?host=' . $_GET['host']);

  - id: php.ssrf.clients
    family: ssrf
    sinks:
      - curl_init(0)
      - curl_setopt.CURLOPT_{URL,PROXY}(0)
      - curl_setopt_array(1.CURLOPT_URL)
      - GuzzleHttp.Client.{get,post,put,patch,delete,head,getAsync,postAsync}(0|$uri)
      - GuzzleHttp.Client.{request,requestAsync}(1|$uri|$url)
      - GuzzleHttp.Client(0.base_uri)
      - "{GuzzleHttp,Nyholm}.Psr7.Request(1)"
      - Psr.Http.Message.RequestFactoryInterface.createRequest(1)
      - Illuminate.Support.Facades.Http.**.{get,post,put,patch,delete,head,baseUrl}(0)
      - ~.Requests.{get,post,put,head,request}(0)
      - wp_remote_{get,post,head,request,fopen}(0)
    bad:
      - <?php $curl = curl_init(); curl_setopt($curl, CURLOPT_URL, $_GET['feed']);
      - <?php (new GuzzleHttp\Client())->request('GET', $_GET['feed']);
    good:
      - <?php $curl = curl_init('https://feeds.example/'); curl_setopt($curl, CURLOPT_POSTFIELDS, $_GET['feed']);

  - id: php.tls.verification
    family: tls
    sinks:
      - api: ["curl_setopt.CURLOPT_SSL_VERIFY{PEER,HOST}"]
        when: {0: "false|0"}
      - api: [curl_setopt_array]
        when: {1.CURLOPT_SSL_VERIFYPEER: "false|0"}
      - api: [stream_context_create]
        when: {0.ssl.verify_peer: "false"}
      - api: [GuzzleHttp.Client, "GuzzleHttp.Client.{get,post,put,request}", "wp_remote_{get,post,request}"]
        when: {last.verify|last.verify_peer|last.sslverify: "false"}
      - Illuminate.Support.Facades.Http.**.withoutVerifying
    bad:
      - <?php curl_setopt(curl_init(), CURLOPT_SSL_VERIFYPEER, false);
    good:
      - <?php curl_setopt(curl_init(), CURLOPT_SSL_VERIFYPEER, true);
