# Spring MVC, WebFlux and messaging.
language: java

aliases:
  spring.Route:
    - org.springframework.web.bind.annotation.{Request,Get,Post,Put,Patch,Delete}Mapping
  spring.Request:
    - org.springframework.http.server.**.ServerHttpRequest
    - org.springframework.web.server.ServerWebExchange.getRequest
    - org.springframework.web.**.ServerRequest
    - org.springframework.web.**.RouterFunctions.**.$0

meanings:
  # What a handler is given besides the request's data.
  opaque:
    - spring.Request
    - org.springframework.ui.{Model,ModelMap}
    - org.springframework.validation.{BindingResult,Errors}
    - org.springframework.web.**.{ModelAndView,RedirectAttributes,SessionStatus,UriComponentsBuilder,ServerWebExchange,WebSession}
    - org.springframework.web.bind.annotation.{SessionAttribute,RequestAttribute}
    - org.springframework.http.**.{ServerHttpResponse,HttpMethod}
    - org.springframework.security.**.{Authentication,AuthenticationPrincipal,*Token,UserDetails}
    - org.springframework.beans.factory.annotation.Value
    - org.springframework.data.domain.Pageable
    - ~.{CurrentUser,LoginUser,AuthUser}

sources:
  - typed_by: ['{NAME:\d', "{NAME:[0-9]"]
    api:
      - spring.Route.$*
      - org.springframework.web.bind.annotation.{RequestParam,PathVariable,RequestBody,RequestHeader,CookieValue,RequestPart,MatrixVariable}
      - org.springframework.graphql.**.Argument
      - org.springframework.boot.actuate.endpoint.annotation.{Read,Write,Delete}Operation.$*
  - api:
      - spring.Request.{getQueryParams,getHeaders,getCookies,getBody,getPath}
      - spring.Request.{queryParam,queryParams,param,params,pathVariable,pathVariables,path,headers,cookies,body,bodyToMono,bodyToFlux,formData,multipartData}
      - org.springframework.web.server.ServerWebExchange.{getFormData,getMultipartData}
      - org.springframework.web.multipart.MultipartFile.getOriginalFilename
      - org.springframework.http.codec.multipart.FilePart.filename
      - org.springframework.web.bind.ServletRequestUtils.get*StringParameter
      - org.springframework.web.util.WebUtils.{getCookie,findParameterValue,getParametersStartingWith}
  - kind: message
    api:
      - org.springframework.messaging.**.{MessageMapping,SubscribeMapping}.$*
      - org.springframework.messaging.**.{Payload,DestinationVariable}
      - org.springframework.**.{KafkaListener,RabbitListener,RabbitHandler,JmsListener,StreamListener}.$*
      - org.springframework.web.socket.**.{Text,Binary,WebSocket}Message.{getPayload,getPayloadAsText}

rules:
  - id: java.xss.spring
    family: xss
    sinks:
      - api:
          - org.springframework.web.bind.annotation.{RestController,ResponseBody}.<text>.$return
        without:
          - api: [spring.Route]
            when: {produces: ".*(json|plain).*"}
          - api: ["org.springframework.http.{ResponseEntity,HttpHeaders}.**.{contentType,setContentType,add,set}"]
            when: {last: ".*(json|plain).*"}
        nearby: file
      - api: [org.springframework.http.ResponseEntity.**.body]
        with:
          - api: [~.contentType, ~.setContentType]
            when: {0: ".*text.html.*"}
    bad:
      - |
        import org.springframework.web.bind.annotation.*;
        @RestController class A { @GetMapping String f(String name) { return "<b>" + name; } }
    good:
      - |
        import org.springframework.web.bind.annotation.*;
        @RestController class A { @GetMapping String f(long id) { return "<b>" + id; } }

  - id: java.redirect.spring
    family: redirect
    sinks:
      - api:
          - org.springframework.web.bind.annotation.{Request,Get,Post,Put,Patch,Delete}Mapping.<text>.$return
          - org.springframework.web.servlet.ModelAndView
          - org.springframework.web.servlet.ModelAndView.setViewName
        when: {0: "redirect:.*|.*REDIRECT_URL_PREFIX"}
      - org.springframework.web.**.RedirectView
      - org.springframework.web.**.RedirectView.setUrl
      - org.springframework.web.**.{Rendering,ServerResponse}.{redirectTo,temporaryRedirect,permanentRedirect,seeOther}
      - org.springframework.security.web.*RedirectStrategy.sendRedirect(2)
      - org.springframework.http.**.{location,setLocation}
    bad:
      - |
        import org.springframework.web.bind.annotation.*;
        class A { @GetMapping String f(String next) { return "redirect:" + next; } }
    good:
      - |
        import org.springframework.web.bind.annotation.*;
        class A { @GetMapping String f(String id) { return "redirect:/items/" + id; } }
