# gRPC, Connect, Twirp, GraphQL, cloud functions and message queues.
# `generated` is what the project has only in generated files, which are not read.
language: go

sources:
  # A literal with fields is the program's own request to somebody else.
  - when: {0..: absent}
    api:
      - generated.*{Request,Req,RequestObject,RequestBody,Input}
      - ~.{*pb,*proto,proto*}.*Request
  - api:
      - generated.*Server.Recv
      - ~.connect*.{Request,ClientStream,BidiStream}
      - grpc.metadata.{FromIncomingContext,ValueFromIncomingContext}
      - grpc.{ClientStreamingServer,BidiStreamingServer}.Recv
      - graphql.ResolveParams.Args
      - aws-lambda-go.events.{APIGateway*Request,ALBTargetGroupRequest,LambdaFunctionURLRequest}
      - ~.mcp.CallToolRequest
  - kind: message
    api:
      - nats.**.{Msg,NextMsg}.Data
      - "{amqp,amqp091-go}.**.{Delivery,Consume}.Body"
      - "{kafka-go,sarama}.**.{ReadMessage,FetchMessage,ConsumerMessage,Messages}.Value"
      - paho.**.Message.Payload
      - net.{Listen,Listener}.Accept
      - ~.ssh.Session.{Command,RawCommand}
      - sftp.Request.{Filepath,Target}
