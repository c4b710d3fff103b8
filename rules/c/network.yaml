# Sockets, TLS, CGI and embedded web servers, and libcurl.
language: c

sources:
  - kind: message
    api:
      - "{recv,recvfrom,recvmsg,SSL_read,SSL_read_ex,BIO_read,BIO_gets,gnutls_record_recv,mbedtls_ssl_read,wolfSSL_read}(1)"
      - "{bufferevent_read,evbuffer_remove,evbuffer_copyout,zmq_recv,mq_receive,ssh_channel_read,libssh2_channel_read}(1)"
      - evbuffer_{readln,pullup}
      - uv_read_start.$2
      - mosquitto_message.{payload,topic}
  - kind: message
    api: [read(1)]
    when: {0: "accept4?|socket"}
  - api: [getenv, secure_getenv]
    when: {0: "QUERY_STRING|PATH_INFO|PATH_TRANSLATED|REQUEST_URI|CONTENT_TYPE|REMOTE_USER|HTTP_(?:[^P].*|P[^R].*)"}
  - api:
      - FCGX_GetParam
      - FCGX_Get{Str,Line}(0)
      - cgiForm{String,StringNoNewlines,FileName}(1)
      - cgi{QueryString,PathInfo,Cookie,GetVariable,GetValue}
      - MHD_lookup_connection_value
      - MHD_start_daemon.{$2,$5}
      - evhttp_{request_get_uri,request_uri,request_get_evhttp_uri,find_header,request_get_input_buffer}
      - mg_{http_message,request_info}.{uri,query,body,request_uri,local_uri,query_string}
      - mg_{get_header,http_get_header,http_var,json_get_str,get_request_info}
      - mg_{http_get_var,get_http_var}(2)
      - mg_get_var(3)
      - mg_read(1)
      - websGetVar
      - lws_hdr_copy(1)
      - lws_get_urlarg_by_name
      - httpd_req_{recv,get_url_query_str}(1)
      - httpd_req_t.uri
      - onion_request_get_{query,post,header,path,cookie}
      - request_rec.{args,uri,unparsed_uri,path_info,headers_in}
      - ngx_http_request_t.{args,uri,unparsed_uri,headers_in}
      - _u_request.{map_url,map_header,map_post_body,map_cookie,binary_body}
      - soup_server_add_handler.{$2,$3}

rules:
  - id: c.ssrf.curl
    family: ssrf
    sinks:
      - api: [curl_easy_setopt(2)]
        when: {1: CURLOPT_URL}
    bad:
      - |
        void fetch(CURL *curl) { curl_easy_setopt(curl, CURLOPT_URL, getenv("QUERY_STRING")); }
    good:
      - |
        void fetch(CURL *curl) { curl_easy_setopt(curl, CURLOPT_POSTFIELDS, getenv("QUERY_STRING")); }

  - id: c.tls.unverified
    family: tls
    sinks:
      - api: [curl_easy_setopt]
        when: {1: "CURLOPT_SSL_VERIFY(PEER|HOST)", 2: "0"}
      - api: ["SSL_{,CTX_}set_verify"]
        when: {1: "SSL_VERIFY_NONE"}
        unless: {1: ".*VERIFY_PEER"}
        with: ["{TLS,SSLv23}_client_method", SSL_connect]
        without: ["SSL_get_verify_result", {api: ["SSL_{,CTX_}set_verify"], when: {1: ".*VERIFY_PEER"}}]
      - api: [mbedtls_ssl_conf_authmode]
        when: {1: MBEDTLS_SSL_VERIFY_NONE}
      - "{SSLv2,SSLv3,TLSv1,TLSv1_1}_{,client_,server_}method"
    bad:
      - |
        void setup(CURL *curl) { curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, 0L); }
    good:
      - |
        void setup(CURL *curl) { curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, 1L); }

  - id: c.xss.response
    family: xss
    sinks:
      - api: ["{printf,FCGI_printf}(1..)", "{FCGX_FPrintF,mg_printf,mg_http_printf_chunk,evbuffer_add_printf,ap_rprintf,websWrite}(2..)"]
        when: {0|1: "(?s).*</?(html|body|p|div|span|h[1-6]|a|b|td|li|input|title|pre)[ >].*"}
      - api: [mg_http_reply(4..)]
        when: {2: "(?s).*text/html.*"}
    bad:
      - |
        void page(void) { printf("<h1>%s</h1>", getenv("QUERY_STRING")); }
    good:
      - |
        void page(void) { printf("<h1>%d</h1>", atoi(getenv("QUERY_STRING"))); }

  - id: c.redirect.location
    family: redirect
    sinks:
      - api: ["{MHD_add_response_header,evhttp_add_header,apr_table_set,apr_table_setn,httpd_resp_set_hdr}(2)"]
        when: {1: location}
      - api: [printf(1)]
        when: {0: "(?s)(.*\\n)?Location: *%s.*"}
      - cgiHeaderLocation
      - "{websRedirect,mg_send_http_redirect}(1)"
    bad:
      - |
        void back(void) { printf("Location: %s\r\n\r\n", getenv("QUERY_STRING")); }
    good:
      - |
        void back(void) { printf("Location: /search?%s\r\n\r\n", getenv("QUERY_STRING")); }
