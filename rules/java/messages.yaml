# Input from queues, remote calls and sockets.
language: java

sources:
  - kind: message
    api:
      - "{javax,jakarta}.jms.*Message.{getText,getObject,getString,getStringProperty,getBody}"
      - org.apache.kafka.clients.consumer.ConsumerRecord.{key,value}
      - com.rabbitmq.client.{Default,}Consumer.handleDelivery.$3
      - com.rabbitmq.client.Delivery.getBody
      - org.eclipse.paho.**.messageArrived.$*
      - org.eclipse.microprofile.reactive.messaging.Incoming.$0
      - io.netty.channel.{SimpleChannelInboundHandler,ChannelInboundHandlerAdapter}.{channelRead,channelRead0}.$1
      - io.netty.handler.codec.{ByteToMessageDecoder,MessageToMessageDecoder}.decode.$1
      - org.java_websocket.server.WebSocketServer.onMessage.$1
      - java.net.ServerSocket.accept.getInputStream
      - com.amazonaws.services.lambda.runtime.Request{,Stream}Handler.handleRequest.$0
      - "{javax,jakarta}.mail.**.{*Part,Message,MimeMessage}.{getFileName,getSubject}"
      # What protoc generates is seldom committed, so its services and requests are known by its naming.
      - ~.*Grpc.*ImplBase.*.$0
      - ~.{proto,protos,protobuf}.**.*Request.get*
