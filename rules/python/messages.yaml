# Input that is no HTTP request: sockets, queues, RPC, chat bots, the tools that a model calls, and data apps' widgets.
language: python

aliases:
  mcp.FastMCP: ["{mcp,fastmcp}.**.{FastMCP,MCPServer}", "?.mcp"]

meanings:
  opaque: ["{mcp,fastmcp}.**.Context", "gradio.{Progress,OAuthProfile,OAuthToken}", pydantic_ai.RunContext]

sources:
  - api:
      - gradio.**.{click,submit,change,input,upload,select,load,then,success,blur,release,on}.$*
      - gradio.{Interface,ChatInterface}.$*
      - streamlit.**.{text_input,text_area,chat_input,file_uploader,query_params,experimental_get_query_params}
      - dash.**.callback.$*
      - chainlit.on_message.$0
      - strawberry.{field,mutation}.$*
      - graphene.Mutation.mutate.${1,2,3,4}
  - kind: message
    api:
      - mcp.FastMCP.{tool,resource,prompt,add_tool}.$*
      - mcp.server.**.Server.{call_tool,read_resource,get_prompt}.$*
      - "{langchain,langchain_core,crewai,smolagents}.**.tool.$*"
      - "{langchain,langchain_core,crewai}.**.BaseTool.{_run,_arun}.$*"
      - agents.function_tool.$*
      - pydantic_ai.Agent.tool{,_plain}.$*
      - websockets.**.recv
      - websockets.**.serve.$0
      - aiohttp.web.WebSocketResponse.{data,json,receive,receive_str,receive_json,receive_bytes}
      - tornado.web.RequestHandler.on_message.$0
      - socket.{socket,create_server}.**.{recv,recvfrom}
      - "?.{sock,conn,client_socket}.{recv,recvfrom}"
      - socketserver.*RequestHandler.rfile
      - socketserver.*RequestHandler.request.recv
      - asyncio.start_server.$0
      - twisted.**.{data,line,datagram}Received.$0
      - zmq.**.recv{,_string,_json,_multipart}
      - pika.**.basic_consume.$3
      - "{kafka,aiokafka}.*Consumer.value"
      - confluent_kafka.Consumer.{poll,consume}
      - paho.mqtt.**.payload
      - redis.**.pubsub.{listen,get_message}
      - telegram.Update.**.{text,caption}
      - discord.Message.content
      - discord.ext.commands.**.command.${1,2,3}
      - slack_bolt.**.{message,command,event}.$*
  # What a language model writes follows whatever it was shown.
  - kind: stored
    families: [code, command, deserialization]
    api: ["{openai,anthropic}.**.{completions,responses,messages,ChatCompletion}.create", "litellm.{,a}completion", ollama.**.chat]
  # Whoever can write to the broker chooses a task's arguments. Most are the application's own paths and addresses.
  - kind: message
    families: [command, code, sql, deserialization]
    api: ["celery.{shared_task,task}.$*", celery.Celery.task.$*, dramatiq.actor.$*]

rules:
  - id: python.xss.streamlit
    family: xss
    sinks:
      - api: ["streamlit.**.{markdown,write,caption}(0|body)"]
        when: {unsafe_allow_html: "true"}
      - streamlit.components.v1.html
    bad:
      - |
        import streamlit as st
        st.markdown(st.query_params["note"], unsafe_allow_html=True)
    good:
      - |
        import streamlit as st
        st.markdown(st.query_params["note"])
