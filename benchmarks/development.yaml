# 92 published weaknesses and their fixes, from 79 repositories, as labels only. `labels` credits each case:
#
#   ossf-cve-benchmark  The OpenSSF CVE Benchmark (MIT, GitHub, Inc.).
#   cwe-bench-java      CWE-Bench-Java (MIT, Ziyang Li). A site is a whole method that the data set marks,
#                       with its range recomputed at the fix's parent.
#   model-labelled      Placed by a model from the fix's diff, in one pass.
#
# `kind` is model-labelled throughout. Score by case, not by site. The sites are not exhaustive, so a finding
# elsewhere may be true. Some fixes are partial, and some sites are a project's own wrapper around the
# dangerous call. Every third repository is held out, to show whether a gain carries over.
population: development
split: train
cases:
  - id: CVE-2018-17828
    repo: https://github.com/gdraheim/zziplib
    pin: "1155fdb7f68031612f1749cdb09f82e8726d1c8e"
    fixed: "81dfa6b3e08f6934885ba5c98939587d6850d08e"
    language: c
    kind: application
    labels: model-labelled
    sites:
      - {path: bins/unzzipcat-big.c, line: 82, function: create_fopen, cwe: 22}
      - {path: bins/unzzipcat-mem.c, line: 87, function: create_fopen, cwe: 22}
      - {path: bins/unzzipcat-mix.c, line: 98, function: create_fopen, cwe: 22}
      - {path: bins/unzzipcat-zip.c, line: 98, function: create_fopen, cwe: 22}
  - id: CVE-2023-24805
    repo: https://github.com/OpenPrinting/cups-filters
    pin: "9799398713b941557642d0b2bdbef360837ece0c"
    fixed: "93e60d3df358c0ae6f3dba79e1c9684657683d89"
    language: c
    kind: application
    labels: model-labelled
    sites:
      - {path: backend/beh.c, line: 262, function: call_backend, cwe: 78}
  - id: 0xJacky-nginx-ui-ec93ab0
    repo: https://github.com/0xJacky/nginx-ui
    pin: "827e76c46e63c52114a62a899f61313039c754e3"
    fixed: "ec93ab05a3ecbb6bcf464d9dca48d74452df8a5b"
    language: go
    kind: application
    labels: model-labelled
    split: holdout
    sites:
      - {path: api/cosy/sort.go, line: 13, function: SortOrder, cwe: 89}
      - {path: api/cosy/sort.go, line: 22, function: OrderAndPaginate, cwe: 89}
      - {path: model/model.go, line: 105, function: OrderAndPaginate, cwe: 89}
  - id: 1Panel-dev-1Panel-a6e12d8
    repo: https://github.com/1Panel-dev/1Panel
    pin: "40da8a7525533a6cef59d1018f485f1256d20264"
    fixed: "a6e12d88a3f32c54a50e3584fc9ec875e3365be3"
    language: go
    kind: application
    labels: model-labelled
    sites:
      - {path: backend/app/service/device.go, line: 126, function: Update, cwe: 78}
      - {path: backend/app/service/device.go, line: 196, function: UpdatePasswd, cwe: 78}
      - {path: backend/app/service/device.go, line: 208, function: UpdateSwap, cwe: 78}
      - {path: backend/utils/ntp/ntp.go, line: 77, function: UpdateSystemTimeZone, cwe: 78}
  - id: GHSA-gv3w-m57p-3wc4
    repo: https://github.com/flipped-aurora/gin-vue-admin
    pin: "7bc7c30510672efbd3db215844b53c52122ab757"
    fixed: "b1b7427c6ea6c7a027fa188c6be557f3795e732b"
    language: go
    kind: application
    labels: model-labelled
    sites:
      - {path: server/service/system/sys_auto_code.go, line: 762, function: CreatePlug, cwe: 22}
      - {path: server/service/system/sys_auto_code.go, line: 765, function: CreatePlug, cwe: 22}
  - id: labstack-echo-f09f2bd
    repo: https://github.com/labstack/echo
    pin: "932976ded6e22eb0d80f73c540aef0849b2047af"
    fixed: "f09f2bd14e59a8b4aed7bcd1977305ad2bfb57a2"
    language: go
    kind: application
    labels: model-labelled
    split: holdout
    sites:
      - {path: middleware/slash.go, line: 63, function: AddTrailingSlashWithConfig, cwe: 601}
      - {path: middleware/slash.go, line: 111, function: RemoveTrailingSlashWithConfig, cwe: 601}
  - id: miniflux-v2-1b86913
    repo: https://github.com/miniflux/v2
    pin: "3e1e0b604fb42eba4617d77a164cca37d4cae1aa"
    fixed: "1b86913c005c082ed27fd7f1f42fc6ae9bdcbb9b"
    language: go
    kind: application
    labels: model-labelled
    sites:
      - {path: storage/entry_query_builder.go, line: 36, function: WithSearchQuery, cwe: 89}
      - {path: storage/entry_query_builder.go, line: 210, function: GetEntries, cwe: 89}
  - id: miniflux-v2-eb95085
    repo: https://github.com/miniflux/v2
    pin: "b46b5dfb2aa3a1f5320a7a3420b9186bb8fc655f"
    fixed: "eb9508502c97c1341b8120916e34b260824cc52d"
    language: go
    kind: application
    labels: model-labelled
    sites:
      - {path: ui/proxy.go, line: 86, function: mediaProxy, cwe: 79}
      - {path: http/response/html/html.go, line: 31, function: ServerError, cwe: 79}
  - id: usememos-memos-150371d
    repo: https://github.com/usememos/memos
    pin: "f43965de001ed525b6bf70d5d4df1c36022a7a57"
    fixed: "150371d2111dfedd21483a21c49183079604d322"
    language: go
    kind: application
    labels: model-labelled
    sites:
      - {path: plugin/webhook/webhook.go, line: 48, function: Post, cwe: 918}
  - id: CVE-2016-9177
    repo: https://github.com/perwendel/spark
    pin: "c57e572f95de5752c5bf8e1e5de764aa50e4a0f6"
    fixed: "efcb46c710e3f56805b9257a63d1306882f4faf9"
    language: java
    kind: application
    labels: cwe-bench-java
    split: holdout
    sites:
      - {path: src/main/java/spark/resource/ClassPathResourceHandler.java, line: 60, end_line: 88, function: getResource, cwe: 22}
      - {path: src/main/java/spark/resource/ExternalResourceHandler.java, line: 59, end_line: 87, function: getResource, cwe: 22}
      - {path: src/main/java/spark/staticfiles/StaticFilesConfiguration.java, line: 85, end_line: 107, function: consumeWithFileResourceHandlers, cwe: 22}
      - {path: src/main/java/spark/staticfiles/StaticFilesConfiguration.java, line: 155, end_line: 183, function: configure, cwe: 22}
      - {path: src/main/java/spark/staticfiles/StaticFilesConfiguration.java, line: 239, end_line: 242, function: setExpireTimeSeconds, cwe: 22}
      - {path: src/main/java/spark/staticfiles/StaticFilesConfiguration.java, line: 185, end_line: 204, function: configureJarCase, cwe: 22}
      - {path: src/main/java/spark/utils/StringUtils.java, line: 376, end_line: 391, function: toString, cwe: 22}
  - id: CVE-2019-10219
    repo: https://github.com/hibernate/hibernate-validator
    pin: "e718f8f053116a01f4a46e80a9caef051f0b2e5f"
    fixed: "20d729548511ac5cff6fd459f93de137195420fe"
    language: java
    kind: library
    labels: cwe-bench-java
    sites:
      - {path: engine/src/main/java/org/hibernate/validator/internal/constraintvalidators/hv/SafeHtmlValidator.java, line: 86, end_line: 100, function: getFragmentAsDocument, cwe: 79}
  - id: CVE-2019-17640
    repo: https://github.com/vert-x3/vertx-web
    pin: "03902fbb6d09c3c1e1c5b0626f2294300872af86"
    fixed: "b12f7c4c6576a8adc3f683b2899de4b0e7d099e4"
    language: java
    kind: application
    labels: cwe-bench-java
    sites:
      - {path: vertx-web/src/main/java/io/vertx/ext/web/handler/impl/StaticHandlerImpl.java, line: 125, end_line: 147, function: handle, cwe: 22}
  - id: CVE-2020-13973
    repo: https://github.com/OWASP/json-sanitizer
    pin: "305b0f235a831391b736c03eaefbd42b104c10ec"
    fixed: "f3512bab078af3f5c533dacc2d410add8c0c1124"
    language: java
    kind: library
    labels: cwe-bench-java
    split: holdout
    sites:
      - {path: src/main/java/com/google/json/JsonSanitizer.java, line: 511, end_line: 645, function: sanitizeString, cwe: 79}
  - id: CVE-2020-2261
    repo: https://github.com/jenkinsci/perfecto-plugin
    pin: "60f9da8c6cdf06ef7824c5b35a63e3a21dda3110"
    fixed: "52c09ad2e26416211e4009b095c4f16508b27b8a"
    language: java
    kind: application
    labels: cwe-bench-java
    sites:
      - {path: src/main/java/io/plugins/perfecto/PerfectoBuildWrapper.java, line: 151, end_line: 194, function: getTunnelId, cwe: 78}
      - {path: src/main/java/io/plugins/perfecto/PerfectoBuildWrapper.java, line: 205, end_line: 252, function: setUp, cwe: 78}
      - {path: src/main/java/io/plugins/perfecto/PerfectoBuildWrapper.java, line: 130, end_line: 149, function: PerfectoBuildWrapper, cwe: 78}
      - {path: src/main/java/io/plugins/perfecto/credentials/PerfectoCredentials.java, line: 222, end_line: 228, function: doCheckUserName, cwe: 78}
      - {path: src/main/java/io/plugins/perfecto/credentials/PerfectoCredentials.java, line: 195, end_line: 201, function: doAuthenticate, cwe: 78}
      - {path: src/main/java/io/plugins/perfecto/credentials/PerfectoCredentials.java, line: 231, end_line: 274, function: migrateToCredentials, cwe: 78}
      - {path: src/main/java/io/plugins/perfecto/credentials/PerfectoCredentials.java, line: 138, end_line: 160, function: getPassword, cwe: 78}
      - {path: src/main/java/io/plugins/perfecto/credentials/PerfectoCredentials.java, line: 213, end_line: 219, function: doCheckApiKey, cwe: 78}
      - {path: src/main/java/io/plugins/perfecto/credentials/PerfectoCredentials.java, line: 76, end_line: 82, function: PerfectoCredentials, cwe: 78}
  - id: CVE-2022-25174
    repo: https://github.com/jenkinsci/workflow-cps-global-lib-plugin
    pin: "d1912e98fa56b77ef495beee79e3f27f0c8f4026"
    fixed: "ace0de3c2d691662021ea10306eeb407da6b6365"
    language: java
    kind: application
    labels: cwe-bench-java
    sites:
      - {path: src/main/java/org/jenkinsci/plugins/workflow/libs/FolderLibraries.java, line: 73, end_line: 85, function: forGroup, cwe: 78}
      - {path: src/main/java/org/jenkinsci/plugins/workflow/libs/LibraryAdder.java, line: 155, end_line: 231, function: retrieve, cwe: 78}
      - {path: src/main/java/org/jenkinsci/plugins/workflow/libs/LibraryAdder.java, line: 239, end_line: 256, function: findResources, cwe: 78}
      - {path: src/main/java/org/jenkinsci/plugins/workflow/libs/LibraryAdder.java, line: 145, end_line: 152, function: parse, cwe: 78}
      - {path: src/main/java/org/jenkinsci/plugins/workflow/libs/LibraryAdder.java, line: 68, end_line: 143, function: add, cwe: 78}
      - {path: src/main/java/org/jenkinsci/plugins/workflow/libs/LibraryAdder.java, line: 293, end_line: 323, function: loadScripts, cwe: 78}
      - {path: src/main/java/org/jenkinsci/plugins/workflow/libs/LibraryResolver.java, line: 84, end_line: 86, function: suggestedConfigurations, cwe: 78}
      - {path: src/main/java/org/jenkinsci/plugins/workflow/libs/LibraryStep.java, line: 163, end_line: 215, function: run, cwe: 78}
      - {path: src/main/java/org/jenkinsci/plugins/workflow/libs/LibraryStep.java, line: 235, end_line: 242, function: LoadedClasses, cwe: 78}
      - {path: src/main/java/org/jenkinsci/plugins/workflow/libs/SCMSourceRetriever.java, line: 176, end_line: 215, function: doRetrieve, cwe: 78}
  - id: CVE-2022-25842
    repo: https://github.com/alibaba/one-java-agent
    pin: "29dc527a5d76c14de833ac3f2eae282a27190505"
    fixed: "359603b63fc6c59d8b57e061c171954bab3433bf"
    language: java
    kind: library
    labels: cwe-bench-java
    split: holdout
    sites:
      - {path: one-java-agent-plugin/src/main/java/com/alibaba/oneagent/utils/IOUtils.java, line: 106, end_line: 161, function: unzip, cwe: 22}
  - id: CVE-2022-44262
    repo: https://github.com/ff4j/ff4j
    pin: "01672a1657bdfe61acdbbe75fec0c694c7c94ace"
    fixed: "62d03140f3bfbd380d0f4b4e5a94dcb8baa9d9c6"
    language: java
    kind: library
    labels: cwe-bench-java
    sites:
      - {path: ff4j-config-properties/src/main/java/org/ff4j/parser/properties/PropertiesParser.java, line: 276, end_line: 336, function: parseFeatures, cwe: 94}
      - {path: ff4j-config-properties/src/main/java/org/ff4j/parser/properties/PropertiesParser.java, line: 213, end_line: 266, function: parseProperties, cwe: 94}
      - {path: ff4j-config-yaml/src/main/java/org/ff4j/parser/yaml/YamlParser.java, line: 147, end_line: 203, function: parseProperties, cwe: 94}
      - {path: ff4j-config-yaml/src/main/java/org/ff4j/parser/yaml/YamlParser.java, line: 250, end_line: 268, function: parseFlipStrategy, cwe: 94}
      - {path: ff4j-core/src/main/java/org/ff4j/conf/XmlParser.java, line: 358, end_line: 421, function: parsePropertiesTag, cwe: 94}
      - {path: ff4j-core/src/main/java/org/ff4j/conf/XmlParser.java, line: 432, end_line: 477, function: parseFlipStrategy, cwe: 94}
      - {path: ff4j-core/src/main/java/org/ff4j/property/util/PropertyFactory.java, line: 158, end_line: 181, function: createProperty, cwe: 94}
      - {path: ff4j-core/src/main/java/org/ff4j/utils/MappingUtil.java, line: 181, end_line: 190, function: instanceFlippingStrategy, cwe: 94}
      - {path: ff4j-web/src/main/java/org/ff4j/web/embedded/ConsoleOperations.java, line: 85, end_line: 152, function: createFeature, cwe: 94}
      - {path: ff4j-web/src/main/java/org/ff4j/web/embedded/ConsoleOperations.java, line: 244, end_line: 273, function: updateFlippingStrategy, cwe: 94}
  - id: CVE-2022-46166
    repo: https://github.com/codecentric/spring-boot-admin
    pin: "650db9e89d80f54b41ebd18f8c27389e8741516d"
    fixed: "c14c3ec12533f71f84de9ce3ce5ceb7991975f75"
    language: java
    kind: application
    labels: cwe-bench-java
    sites:
      - {path: spring-boot-admin-server/src/main/java/de/codecentric/boot/admin/server/notify/DingTalkNotifier.java, line: 99, end_line: 107, function: getText, cwe: 94}
      - {path: spring-boot-admin-server/src/main/java/de/codecentric/boot/admin/server/notify/DingTalkNotifier.java, line: 109, end_line: 121, function: getSign, cwe: 94}
      - {path: spring-boot-admin-server/src/main/java/de/codecentric/boot/admin/server/notify/DiscordNotifier.java, line: 115, end_line: 123, function: createContent, cwe: 94}
      - {path: spring-boot-admin-server/src/main/java/de/codecentric/boot/admin/server/notify/HipchatNotifier.java, line: 95, end_line: 100, function: buildUrl, cwe: 94}
      - {path: spring-boot-admin-server/src/main/java/de/codecentric/boot/admin/server/notify/HipchatNotifier.java, line: 102, end_line: 112, function: createHipChatNotification, cwe: 94}
      - {path: spring-boot-admin-server/src/main/java/de/codecentric/boot/admin/server/notify/HipchatNotifier.java, line: 119, end_line: 127, function: getMessage, cwe: 94}
      - {path: spring-boot-admin-server/src/main/java/de/codecentric/boot/admin/server/notify/HipchatNotifier.java, line: 129, end_line: 137, function: getColor, cwe: 94}
      - {path: spring-boot-admin-server/src/main/java/de/codecentric/boot/admin/server/notify/HipchatNotifier.java, line: 139, end_line: 141, function: setUrl, cwe: 94}
      - {path: spring-boot-admin-server/src/main/java/de/codecentric/boot/admin/server/notify/HipchatNotifier.java, line: 148, end_line: 150, function: setAuthToken, cwe: 94}
      - {path: spring-boot-admin-server/src/main/java/de/codecentric/boot/admin/server/notify/HipchatNotifier.java, line: 157, end_line: 159, function: setRoomId, cwe: 94}
      - {path: spring-boot-admin-server/src/main/java/de/codecentric/boot/admin/server/notify/HipchatNotifier.java, line: 166, end_line: 168, function: setNotify, cwe: 94}
      - {path: spring-boot-admin-server/src/main/java/de/codecentric/boot/admin/server/notify/HipchatNotifier.java, line: 174, end_line: 176, function: setDescription, cwe: 94}
      - {path: spring-boot-admin-server/src/main/java/de/codecentric/boot/admin/server/notify/LetsChatNotifier.java, line: 117, end_line: 125, function: getText, cwe: 94}
      - {path: spring-boot-admin-server/src/main/java/de/codecentric/boot/admin/server/notify/MicrosoftTeamsNotifier.java, line: 142, end_line: 167, function: doNotify, cwe: 94}
      - {path: spring-boot-admin-server/src/main/java/de/codecentric/boot/admin/server/notify/MicrosoftTeamsNotifier.java, line: 190, end_line: 204, function: createMessage, cwe: 94}
      - {path: spring-boot-admin-server/src/main/java/de/codecentric/boot/admin/server/notify/MicrosoftTeamsNotifier.java, line: 221, end_line: 223, function: getWebhookUrl, cwe: 94}
      - {path: spring-boot-admin-server/src/main/java/de/codecentric/boot/admin/server/notify/OpsGenieNotifier.java, line: 180, end_line: 184, function: getDescription, cwe: 94}
      - {path: spring-boot-admin-server/src/main/java/de/codecentric/boot/admin/server/notify/OpsGenieNotifier.java, line: 118, end_line: 124, function: buildUrl, cwe: 94}
      - {path: spring-boot-admin-server/src/main/java/de/codecentric/boot/admin/server/notify/OpsGenieNotifier.java, line: 199, end_line: 201, function: getMessage, cwe: 94}
      - {path: spring-boot-admin-server/src/main/java/de/codecentric/boot/admin/server/notify/OpsGenieNotifier.java, line: 170, end_line: 178, function: getMessage, cwe: 94}
      - {path: spring-boot-admin-server/src/main/java/de/codecentric/boot/admin/server/notify/OpsGenieNotifier.java, line: 186, end_line: 188, function: setApiKey, cwe: 94}
      - {path: spring-boot-admin-server/src/main/java/de/codecentric/boot/admin/server/notify/PagerdutyNotifier.java, line: 130, end_line: 139, function: getDescription, cwe: 94}
      - {path: spring-boot-admin-server/src/main/java/de/codecentric/boot/admin/server/notify/PagerdutyNotifier.java, line: 150, end_line: 152, function: setUrl, cwe: 94}
      - {path: spring-boot-admin-server/src/main/java/de/codecentric/boot/admin/server/notify/PagerdutyNotifier.java, line: 158, end_line: 160, function: setClient, cwe: 94}
      - {path: spring-boot-admin-server/src/main/java/de/codecentric/boot/admin/server/notify/PagerdutyNotifier.java, line: 167, end_line: 169, function: setClientUrl, cwe: 94}
      - {path: spring-boot-admin-server/src/main/java/de/codecentric/boot/admin/server/notify/PagerdutyNotifier.java, line: 176, end_line: 178, function: setServiceKey, cwe: 94}
      - {path: spring-boot-admin-server/src/main/java/de/codecentric/boot/admin/server/notify/PagerdutyNotifier.java, line: 185, end_line: 187, function: setDescription, cwe: 94}
      - {path: spring-boot-admin-server/src/main/java/de/codecentric/boot/admin/server/notify/SlackNotifier.java, line: 126, end_line: 134, function: getText, cwe: 94}
      - {path: spring-boot-admin-server/src/main/java/de/codecentric/boot/admin/server/notify/TelegramNotifier.java, line: 105, end_line: 113, function: getText, cwe: 94}
  - id: CVE-2023-37460
    repo: https://github.com/codehaus-plexus/plexus-archiver
    pin: "18a64852036bd6f0ebc880eb16563d8f08b0bc37"
    fixed: "54759839fbdf85caf8442076f001d5fd64e0dcb2"
    language: java
    kind: library
    labels: cwe-bench-java
    split: holdout
    sites:
      - {path: src/main/java/org/codehaus/plexus/archiver/AbstractUnArchiver.java, line: 274, end_line: 333, function: extractFile, cwe: 22}
  - id: CVE-2023-37582
    repo: https://github.com/apache/rocketmq
    pin: "c68fb8f1b9ee1a7b69e087a101bf1783e2b8140b"
    fixed: "fb1c67d536c95ec7bd5904e61b9d97c4c2ee5a3d"
    language: java
    kind: application
    labels: cwe-bench-java
    sites:
      - {path: namesrv/src/main/java/org/apache/rocketmq/namesrv/processor/DefaultRequestProcessor.java, line: 603, end_line: 642, function: updateConfig, cwe: 94}
  - id: CVE-2023-45278
    repo: https://github.com/yamcs/yamcs
    pin: "0b757628656776c195bd9ed3c399038e7bef9a10"
    fixed: "b6db35e432e62fdff0447cf513369f0b8a848abf"
    language: java
    kind: application
    labels: cwe-bench-java
    sites:
      - {path: yamcs-core/src/main/java/org/yamcs/yarch/FileSystemBucket.java, line: 141, end_line: 191, function: putObject, cwe: 22}
      - {path: yamcs-core/src/main/java/org/yamcs/yarch/FileSystemBucket.java, line: 194, end_line: 201, function: getObject, cwe: 22}
      - {path: yamcs-core/src/main/java/org/yamcs/yarch/FileSystemBucket.java, line: 204, end_line: 207, function: deleteObject, cwe: 22}
      - {path: yamcs-core/src/main/java/org/yamcs/yarch/FileSystemBucket.java, line: 210, end_line: 218, function: findObject, cwe: 22}
  - id: CVE-2017-1000219
    repo: https://github.com/KyleRoss/windows-cpu
    pin: "da656c1a9d5edbf4e8bf0640f349aeb714a4f1a0"
    fixed: "b75e19aa2f7459a9506bceb577ba2341fe273117"
    language: javascript
    kind: library
    labels: ossf-cve-benchmark
    split: holdout
    sites:
      - {path: index.js, line: 82, cwe: 78}
  - id: CVE-2017-16018
    repo: https://github.com/restify/node-restify
    pin: "893895137b6a54a21ebf88cabe3f275636ef28d7"
    fixed: "24c57cef13dced488ca698db72b851cecd687924"
    language: javascript
    kind: application
    labels: ossf-cve-benchmark
    sites:
      - {path: lib/server.js, line: 202, cwe: 79}
  - id: CVE-2017-16029
    repo: https://github.com/henrytseng/hostr
    pin: "5827ba48fd4a08c26604b97798c57d45fe1cd51e"
    fixed: "789a00047459fd80b6f0a9701a1378a47fb73ba8"
    language: javascript
    kind: application
    labels: ossf-cve-benchmark
    sites:
      - {path: lib/routes/statics.js, line: 31, cwe: 22}
  - id: CVE-2017-16034
    repo: https://github.com/soyuka/pidusage
    pin: "e3660d8a8e5e61afad9b02af67356a1e239d6bde"
    fixed: "b70eca15f7ca7f1b82a15f8a5d4bb48737f5a89d"
    language: javascript
    kind: library
    labels: ossf-cve-benchmark
    split: holdout
    sites:
      - {path: lib/stats.js, line: 103, cwe: 78}
  - id: CVE-2017-16084
    repo: https://github.com/KoryNunn/list-n-stream
    pin: "87de3f13465e9d4d21eb75be8143cdc4085a19b3"
    fixed: "99b0b40b34aaedfcdf25da46bef0a06b9c47fb59"
    language: javascript
    kind: application
    labels: ossf-cve-benchmark
    sites:
      - {path: server.js, line: 88, cwe: 22}
  - id: CVE-2017-16224
    repo: https://github.com/isaacs/st
    pin: "ae7b6768c1d91dd48b368b2b921193fc2b36cff1"
    fixed: "579960c629f12a27428e2da84c54f517e37b0a16"
    language: javascript
    kind: application
    labels: ossf-cve-benchmark
    sites:
      - {path: st.js, line: 351, cwe: 601}
  - id: CVE-2017-16226
    repo: https://github.com/browserify/static-eval
    pin: "ab81134a43431457508bc2ead500f2d93ac0a71d"
    fixed: "c06f1b8c0a0cd1cc989c025fbb4c5776fc661c2c"
    language: javascript
    kind: library
    labels: ossf-cve-benchmark
    split: holdout
    sites:
      - {path: index.js, line: 118, cwe: 94}
  - id: CVE-2017-18354
    repo: https://github.com/GoogleChrome/rendertron
    pin: "16ade3208c80c3de8f8e36a05ad8242af1eeb7f4"
    fixed: "324ac99732c943d7b16aead2fceaa8b31a458eaa"
    language: javascript
    kind: application
    labels: ossf-cve-benchmark
    sites:
      - {path: src/renderer.js, line: 75, cwe: 918}
  - id: CVE-2017-5954
    repo: https://github.com/commenthol/serialize-to-js
    pin: "a1e8140ed1a07013f644b5b76025f4eaab7fb9d8"
    fixed: "1cd433960e5b9db4c0b537afb28366198a319429"
    language: javascript
    kind: library
    labels: ossf-cve-benchmark
    sites:
      - {path: lib/deserialize.js, line: 28, cwe: 94}
  - id: CVE-2018-1002203
    repo: https://github.com/ZJONSSON/node-unzipper
    pin: "48bd69eaa3cbd30558bd218327ac103d1457e919"
    fixed: "2220ddd5b58f6252069a4f99f9475441ad0b50cd"
    language: javascript
    kind: library
    labels: ossf-cve-benchmark
    split: holdout
    sites:
      - {path: lib/extract.js, line: 21, cwe: 22}
  - id: CVE-2018-13797
    repo: https://github.com/scravy/node-macaddress
    pin: "dd079620d11c91957ac897e88d539dfceec41d56"
    fixed: "358fd594adb196a86b94ac9c691f69fe5dad2332"
    language: javascript
    kind: library
    labels: ossf-cve-benchmark
    sites:
      - {path: lib/linux.js, line: 4, cwe: 78}
  - id: CVE-2018-16478
    repo: https://github.com/tikonen/blog
    pin: "08ab167d21ca55e6bb5599fdd599e888c8cc667c"
    fixed: "d85f8cf0634aac25b058f47dd6d5a291fce7840c"
    language: javascript
    kind: application
    labels: ossf-cve-benchmark
    sites:
      - {path: simplehttpserver/simplehttpserver.js, line: 76, cwe: 22}
  - id: CVE-2018-16479
    repo: https://github.com/prahladyeri/http-live-simulator
    pin: "8e85a1be562248d0d616c0e5092a3d71bbf5fe5f"
    fixed: "354644525f1626c5921abac10913c0d47f1f1433"
    language: javascript
    kind: application
    labels: ossf-cve-benchmark
    split: holdout
    sites:
      - {path: bin/http-live, line: 94, cwe: 22}
  - id: CVE-2018-16490
    repo: https://github.com/aheckmann/mpath
    pin: "77204d7e5b0adb2100e862069a3c20d073df8f06"
    fixed: "7e2977feb38cf3ce20c1e98b0850909e5f34e6c4"
    language: javascript
    kind: library
    labels: ossf-cve-benchmark
    sites:
      - {path: lib/index.js, line: 272, cwe: 1321}
  - id: CVE-2018-20835
    repo: https://github.com/mafintosh/tar-fs
    pin: "7b4ab17e950832cfd3e67421e48898fdb50318fc"
    fixed: "06672828e6fa29ac8551b1b6f36c852a9a3c58a2"
    language: javascript
    kind: library
    labels: ossf-cve-benchmark
    sites:
      - {path: index.js, line: 266, cwe: 22}
  - id: CVE-2018-3719
    repo: https://github.com/jonschlinkert/mixin-deep
    pin: "7705bdf88ff0263242c07c824d20526203876668"
    fixed: "578b0bc5e74e14de9ef4975f504dc698796bdf9c"
    language: javascript
    kind: library
    labels: ossf-cve-benchmark
    split: holdout
    sites:
      - {path: index.js, line: 30, cwe: 1321}
  - id: CVE-2018-3722
    repo: https://github.com/jonschlinkert/merge-deep
    pin: "7be7e50163dc4ef467ace5371186a77028a66cc9"
    fixed: "2c33634da7129a5aefcc262d2fec2e72224404e5"
    language: javascript
    kind: library
    labels: ossf-cve-benchmark
    sites:
      - {path: index.js, line: 45, cwe: 1321}
  - id: CVE-2018-3733
    repo: https://github.com/omphalos/crud-file-server
    pin: "833e7fcc2bc8406b9c76836a51ae173f50c56bf0"
    fixed: "4fc3b404f718abb789f4ce4272c39c7a138c7a82"
    language: javascript
    kind: application
    labels: ossf-cve-benchmark
    sites:
      - {path: crud-file-server.js, line: 66, cwe: 22}
  - id: CVE-2018-3743
    repo: https://github.com/herber/hekto
    pin: "c33aaae609c7236a7cb555a62d8b99dfbcb5da09"
    fixed: "408dd526e706246e2c2f378580c66036b768520e"
    language: javascript
    kind: application
    labels: ossf-cve-benchmark
    split: holdout
    sites:
      - {path: bin/hekto.js, line: 187, cwe: 601}
  - id: CVE-2018-3746
    repo: https://github.com/fagbokforlaget/pdfinfojs
    pin: "379c0e14db8298b465269653b9ac308d83eb6d4e"
    fixed: "5cc59cd8aa13ca8d16bb41da8affdfef370ad4fd"
    language: javascript
    kind: library
    labels: ossf-cve-benchmark
    sites:
      - {path: lib/pdfinfo.js, line: 26, cwe: 78}
  - id: CVE-2018-3783
    repo: https://github.com/JasonEtco/flintcms
    pin: "49e4b6a49e8ba378313845162cd32ba06a2681d6"
    fixed: "4ae34238ce39fde00dfa15082397541758c07af1"
    language: javascript
    kind: application
    labels: ossf-cve-benchmark
    sites:
      - {path: server/apps/routes/auth.js, line: 80, cwe: 89}
  - id: CVE-2019-10759
    repo: https://github.com/commenthol/safer-eval
    pin: "1ff9411b4099e71798cfd822d5b0a536b39f31d5"
    fixed: "25fbbe53e46c54d10b4c583b8f5c659933400ccb"
    language: javascript
    kind: library
    labels: ossf-cve-benchmark
    split: holdout
    sites:
      - {path: src/browser.js, line: 49, cwe: 94}
  - id: CVE-2019-10771
    repo: https://github.com/ioBroker/ioBroker.web
    pin: "652fc0ecf77740c13e6b83d1b0c1bd8b2b0b09f5"
    fixed: "53b982d408b1366a1d2b75f38d6068cb668917dd"
    language: javascript
    kind: application
    labels: ossf-cve-benchmark
    sites:
      - {path: main.js, line: 1061, cwe: 79}
  - id: CVE-2019-10777
    repo: https://github.com/awspilot/cli-lambda-deploy
    pin: "3621b27347bdff96b5f444c0e31eba06e527005c"
    fixed: "0985a18bffb265817bc84836c9a65f2bb04a51ac"
    language: javascript
    kind: application
    labels: ossf-cve-benchmark
    sites:
      - {path: lib/main.js, line: 187, cwe: 78}
  - id: CVE-2019-11358
    repo: https://github.com/jquery/jquery
    pin: "669f720edc4f557dfef986db747c09ebfaa16ef5"
    fixed: "753d591aea698e57d6db58c9f722cd0808619b1b"
    language: javascript
    kind: library
    labels: ossf-cve-benchmark
    split: holdout
    sites:
      - {path: src/core.js, line: 182, cwe: 1321}
  - id: CVE-2019-12313
    repo: https://github.com/dollarshaveclub/shave
    pin: "0e0365d5f1b0d175b0c5ccf4abd040884ce0d8aa"
    fixed: "1876911e423c00fdda643ef724d956b3d324d5c2"
    language: javascript
    kind: library
    labels: ossf-cve-benchmark
    sites:
      - {path: src/shave.js, line: 62, cwe: 79}
  - id: CVE-2019-14862
    repo: https://github.com/knockout/knockout
    pin: "4d63fceb26acc6de6cdae25bbe12bad57ba2c6f6"
    fixed: "7e280b2b8a04cc19176b5171263a5c68bda98efb"
    language: javascript
    kind: library
    labels: ossf-cve-benchmark
    sites:
      - {path: src/utils.js, line: 485, cwe: 79}
  - id: CVE-2019-15482
    repo: https://github.com/SLMNBJ/selectize-plugin-a11y
    pin: "0824359781d57f1e629c866584e1c64e03ceae6f"
    fixed: "99c14f7644fdfc815625d7b54829e6c2dca31a8b"
    language: javascript
    kind: library
    labels: ossf-cve-benchmark
    split: holdout
    sites:
      - {path: selectize-plugin-a11y.js, line: 28, cwe: 79}
  - id: CVE-2019-15658
    repo: https://github.com/voxpelli/node-connect-pg-simple
    pin: "5779bd26e7374028771141366b419a13778c84a6"
    fixed: "df61c9507f804ba72803e4f567c3cbcfa0a9d7e1"
    language: javascript
    kind: library
    labels: ossf-cve-benchmark
    sites:
      - {path: index.js, line: 170, cwe: 89}
  - id: CVE-2019-20174
    repo: https://github.com/auth0/lock
    pin: "ecd249397d611fcfc381e6e00e51c8ecdb37d1ad"
    fixed: "6c15e5659c21cd814ea119af5c51b61399598dd5"
    language: javascript
    kind: library
    labels: ossf-cve-benchmark
    sites:
      - {path: src/ui/input/checkbox_input.jsx, line: 18, cwe: 79}
  - id: CVE-2019-5413
    repo: https://github.com/expressjs/morgan
    pin: "eb1968ac69a3d1ad98bacd06b738e9125630c3d3"
    fixed: "e329663836809de4be557b200a5b983ab8b4e6c2"
    language: javascript
    kind: library
    labels: ossf-cve-benchmark
    split: holdout
    sites:
      - {path: index.js, line: 391, cwe: 94}
  - id: CVE-2019-5484
    repo: https://github.com/bower/bower
    pin: "4f68fc7daa4d6f0a3dfd0da2afdbb8f0b87558af"
    fixed: "45c6bfa86f6e57731b153baca9e0b41a1cc699e3"
    language: javascript
    kind: application
    labels: ossf-cve-benchmark
    sites:
      - {path: lib/util/extract.js, line: 65, cwe: 22}
  - id: CVE-2020-11079
    repo: https://github.com/skoranga/node-dns-sync
    pin: "93b8034e9475ae65102dac15fffe065616fede1b"
    fixed: "cb10a5ac7913eacc031ade7d91596277f31645dc"
    language: javascript
    kind: library
    labels: ossf-cve-benchmark
    sites:
      - {path: lib/dns-sync.js, line: 34, cwe: 78}
  - id: CVE-2020-4059
    repo: https://github.com/mikaelbr/mversion
    pin: "04df60b7e4e5f6068519dee9d1675de3485b0277"
    fixed: "6c76c9efd27c7ff5a5c6f187e8b7a435c4722338"
    language: javascript
    kind: library
    labels: ossf-cve-benchmark
    split: holdout
    sites:
      - {path: lib/git.js, line: 49, cwe: 78}
  - id: CVE-2020-5258
    repo: https://github.com/dojo/dojo
    pin: "35d1141221f9885682c067abae296393e611e968"
    fixed: "20a00afb68f5587946dc76fbeaa68c39bda2171d"
    language: javascript
    kind: library
    labels: ossf-cve-benchmark
    sites:
      - {path: request/util.js, line: 61, cwe: 1321}
  - id: CVE-2020-8116
    repo: https://github.com/sindresorhus/dot-prop
    pin: "e0f8abf71164321caf1b20109000b08be506f227"
    fixed: "3039c8c07f6fdaa8b595ec869ae0895686a7a0f2"
    language: javascript
    kind: library
    labels: ossf-cve-benchmark
    sites:
      - {path: index.js, line: 70, cwe: 1321}
  - id: ADOdb-ADOdb-11107d6
    repo: https://github.com/ADOdb/ADOdb
    pin: "8659a3e34b5b144a54c24827e94e94f1ccf9492c"
    fixed: "11107d6d6e5160b62e05dff8a3a2678cf0e3a426"
    language: php
    kind: library
    labels: model-labelled
    split: holdout
    sites:
      - {path: drivers/adodb-postgres64.inc.php, line: 141, function: pg_insert_id, cwe: 89}
  - id: CVE-2025-0818
    repo: https://github.com/Studio-42/elFinder
    pin: "7544918a2ba656a4fe72a6fc8bb502d39f601cda"
    fixed: "a5602910439140b78f78180c340a1371d760ecad"
    language: php
    kind: application
    labels: model-labelled
    sites:
      - {path: php/elFinder.class.php, line: 2006, end_line: 2008, function: file, cwe: 22}
      - {path: php/elFinder.class.php, line: 5377, function: onShutdown, cwe: 22}
  - id: GHSA-gq6w-q6wh-jggc
    repo: https://github.com/KnpLabs/snappy
    pin: "cef6d3fd349236312e822e99957a0fbbac3f2cba"
    fixed: "1ee6360cbdbea5d09705909a150df7963a88efd6"
    language: php
    kind: library
    labels: model-labelled
    sites:
      - {path: src/Knp/Snappy/AbstractGenerator.php, line: 630, function: prepareOutput, cwe: 502}
      - {path: src/Knp/Snappy/AbstractGenerator.php, line: 672, function: fileExists, cwe: 502}
  - id: RaspAP-raspap-webgui-a6d3336
    repo: https://github.com/RaspAP/raspap-webgui
    pin: "d81d1b0a1025c7e942e7f2de968b4a7875b8f1c4"
    fixed: "a6d33362121a6781428a969abdf9ab8a361dfd6d"
    language: php
    kind: application
    labels: model-labelled
    split: holdout
    sites:
      - {path: includes/dhcp.php, line: 51, function: DisplayDHCPConfig, cwe: 78}
      - {path: includes/hostapd.php, line: 641, function: SaveHostAPDConfig, cwe: 78}
      - {path: includes/hostapd.php, line: 658, function: SaveHostAPDConfig, cwe: 78}
      - {path: includes/hostapd.php, line: 685, function: SaveHostAPDConfig, cwe: 78}
  - id: RaspAP-raspap-webgui-ec1f802
    repo: https://github.com/RaspAP/raspap-webgui
    pin: "c9377c1c049908e0a0b4d6e55fa0f761e82edc14"
    fixed: "ec1f8022fe2e681a4d90cbeaf7b005c46c78e8aa"
    language: php
    kind: application
    labels: model-labelled
    split: holdout
    sites:
      - {path: includes/hostapd.php, line: 511, function: SaveHostAPDConfig, cwe: 79}
  - id: phpipam-phpipam-181a12e
    repo: https://github.com/phpipam/phpipam
    pin: "eb0ca0e6e09c447c148723706dd92bdfe4c1b50a"
    fixed: "181a12e72750f5e430fe1e7ff06e890cb0f1102a"
    language: php
    kind: application
    labels: model-labelled
    sites:
      - {path: install/index.php, line: 58, cwe: 79}
  - id: phpipam-phpipam-856b10c
    repo: https://github.com/phpipam/phpipam
    pin: "4554be402196037ed8c34d375fc65f37ba161ae2"
    fixed: "856b10ca85a24c04ed8651f4e13f867ec78a353d"
    language: php
    kind: application
    labels: model-labelled
    sites:
      - {path: app/admin/nat/item-add-submit.php, line: 95, cwe: 89}
      - {path: functions/classes/class.Common.php, line: 224, function: fetch_object, cwe: 89}
  - id: shaarli-Shaarli-8ca4de8
    repo: https://github.com/shaarli/Shaarli
    pin: "0b3615ba3fe4a8c8070cac44b0572a9a41085549"
    fixed: "8ca4de8e7c932a684481f5fbb1229fe16de1f4d2"
    language: php
    kind: application
    labels: model-labelled
    sites:
      - {path: application/front/controller/admin/MetadataController.php, line: 24, function: ajaxRetrieveTitle, cwe: 918}
      - {path: application/http/MetadataRetriever.php, line: 44, function: retrieve, cwe: 918}
  - id: shaarli-Shaarli-feebc6d
    repo: https://github.com/shaarli/Shaarli
    pin: "705f8355a95c899c154ba08a159c2d4840fd8c98"
    fixed: "feebc6d466ba78c5a34b4f6bbdfcce6a0785e709"
    language: php
    kind: application
    labels: model-labelled
    sites:
      - {path: index.php, line: 1268, function: renderPage, cwe: 601}
      - {path: index.php, line: 1283, function: renderPage, cwe: 601}
  - id: simplesamlphp-saml2-11ed2b2
    repo: https://github.com/simplesamlphp/saml2
    pin: "ec7e6457b4cf43ff97791a8963cf1a982cb13c12"
    fixed: "11ed2b2daa4bce8bb22023d95eaf42e617d55614"
    language: php
    kind: library
    labels: model-labelled
    split: holdout
    sites:
      - {path: src/SAML2/DOMDocumentFactory.php, line: 25, function: fromString, cwe: 611}
      - {path: src/SAML2/DOMDocumentFactory.php, line: 63, function: fromFile, cwe: 611}
  - id: CVE-2026-27696
    repo: https://github.com/dgtlmoon/changedetection.io
    pin: "a385c89abf44b52fcfa20c7c6a6dd3047c4c1eb5"
    fixed: "fe7aa38c651d73fe5f41ce09855fa8f97193747b"
    language: python
    kind: application
    labels: model-labelled
    sites:
      - {path: changedetectionio/content_fetchers/requests.py, line: 83, end_line: 89, cwe: 918}
  - id: CVE-2026-29038
    repo: https://github.com/dgtlmoon/changedetection.io
    pin: "417d57e5749441e4be9acc4010369bded805d66f"
    fixed: "ec7d56f85d1e9690fca7cb4711c1fb20dffec780"
    language: python
    kind: application
    labels: model-labelled
    sites:
      - {path: changedetectionio/blueprint/rss/tag.py, line: 36, function: rss_tag_feed, cwe: 79}
  - id: CVE-2026-46606
    repo: https://github.com/nicolargo/glances
    pin: "6986c382d9c60bb7b1d2b4965bbef53cb391d466"
    fixed: "e1f6c387dd9cdb378c950afa0889d6a5ec6b7bb7"
    language: python
    kind: application
    labels: model-labelled
    sites:
      - {path: glances/plugins/vms/engines/virsh.py, line: 185, cwe: 78}
      - {path: glances/plugins/vms/engines/virsh.py, line: 204, function: update_title, cwe: 78}
  - id: GHSA-m74m-f7cr-432x
    repo: https://github.com/pyload/pyload
    pin: "6176863f1348a123f91291e8a493fe26f0375196"
    fixed: "b76b6d4ee5e32d2118d26afdee1d0a9e57d4bfe8"
    language: python
    kind: application
    labels: model-labelled
    split: holdout
    sites:
      - {path: src/pyload/plugins/base/downloader.py, line: 332, end_line: 333, function: download, cwe: 918}
  - id: GHSA-rh7j-jfvq-857j
    repo: https://github.com/binary-husky/gpt_academic
    pin: "ba0a8b7072e3047b67c06fdd2979c21631761e91"
    fixed: "f77ab27bc96118de6150f39bac636d024d2b51a4"
    language: python
    kind: application
    labels: model-labelled
    sites:
      - {path: shared_utils/handle_upload.py, line: 107, function: extract_archive, cwe: 22}
  - id: GHSA-xq59-7jf3-rjc6
    repo: https://github.com/piccolo-orm/piccolo
    pin: "e4946d858e1aae1a9a4cf7714957d07983d94cde"
    fixed: "82679eb8cd1449cf31d87c9914a072e70168b6eb"
    language: python
    kind: library
    labels: model-labelled
    sites:
      - {path: piccolo/engine/postgres.py, line: 239, function: savepoint, cwe: 89}
      - {path: piccolo/engine/postgres.py, line: 132, end_line: 134, function: rollback_to, cwe: 89}
      - {path: piccolo/engine/postgres.py, line: 137, end_line: 139, function: release, cwe: 89}
      - {path: piccolo/engine/sqlite.py, line: 416, function: savepoint, cwe: 89}
      - {path: piccolo/engine/sqlite.py, line: 312, end_line: 314, function: rollback_to, cwe: 89}
      - {path: piccolo/engine/sqlite.py, line: 317, end_line: 319, function: release, cwe: 89}
  - id: archivy-archivy-2d8cb29
    repo: https://github.com/archivy/archivy
    pin: "fa389e7d59f91980693965830839d6de1f1db45f"
    fixed: "2d8cb29853190d42572b36deb61127e68d6be574"
    language: python
    kind: application
    labels: model-labelled
    split: holdout
    sites:
      - {path: archivy/routes.py, line: 267, function: login, cwe: 601}
  - id: archivy-archivy-dedc5a0
    repo: https://github.com/archivy/archivy
    pin: "5db3031d566b11519e642bf886b0e7524e710f43"
    fixed: "dedc5a0b214acf2a25e0300304dabb46def4eef1"
    language: python
    kind: application
    labels: model-labelled
    split: holdout
    sites:
      - {path: archivy/data.py, line: 142, function: create, cwe: 22}
  - id: benbusby-whoogle-search-223f00c
    repo: https://github.com/benbusby/whoogle-search
    pin: "466cb63d0e5235364249cd6b83431ef8b5c82444"
    fixed: "223f00c3c0533423114f99b30c561278bc0b42ba"
    language: python
    kind: application
    labels: model-labelled
    sites:
      - {path: app/models/config.py, line: 261, function: _decode_preferences, cwe: 502}
      - {path: app/models/config.py, line: 265, end_line: 268, function: _decode_preferences, cwe: 502}
  - id: benbusby-whoogle-search-3a2e0b2
    repo: https://github.com/benbusby/whoogle-search
    pin: "8830615abcf17e0cd3991fbf963debfb161784cd"
    fixed: "3a2e0b262e4a076a20416b45e6b6f23fd265aeda"
    language: python
    kind: application
    labels: model-labelled
    sites:
      - {path: app/routes.py, line: 479, function: element, cwe: 918}
      - {path: app/routes.py, line: 509, function: window, cwe: 918}
  - id: binary-husky-gpt_academic-8af6c0c
    repo: https://github.com/binary-husky/gpt_academic
    pin: "67ad04137206ba202ea537644826ec60dcc11451"
    fixed: "8af6c0cab6d96f5c4520bec85b24802e6e823f35"
    language: python
    kind: application
    labels: model-labelled
    sites:
      - {path: themes/theme.py, line: 65, function: from_cookie_str, cwe: 502}
  - id: eosphoros-ai-DB-GPT-1220a6d
    repo: https://github.com/eosphoros-ai/DB-GPT
    pin: "31b49dd0e87880f526c10f25461d4eb0a5403796"
    fixed: "1220a6de9cd9126eb64b9444195b37e7f37b7b4b"
    language: python
    kind: library
    labels: model-labelled
    sites:
      - {path: packages/dbgpt-core/src/dbgpt/util/speech/macos_tts.py, line: 17, function: _speech, cwe: 78}
      - {path: packages/dbgpt-core/src/dbgpt/util/speech/macos_tts.py, line: 19, function: _speech, cwe: 78}
      - {path: packages/dbgpt-core/src/dbgpt/util/speech/macos_tts.py, line: 21, function: _speech, cwe: 78}
  - id: eosphoros-ai-DB-GPT-a9e7a3c
    repo: https://github.com/eosphoros-ai/DB-GPT
    pin: "c31843370a6b3cbe9e614c303022793fc0e845f4"
    fixed: "a9e7a3c026d114fcfb4ffe3eaf78851a636ded16"
    language: python
    kind: application
    labels: model-labelled
    sites:
      - {path: packages/dbgpt-core/src/dbgpt/agent/core/base_agent.py, line: 1258, function: build_system_prompt, cwe: 94}
      - {path: packages/dbgpt-core/src/dbgpt/agent/core/role.py, line: 121, cwe: 94}
      - {path: packages/dbgpt-core/src/dbgpt/core/interface/prompt.py, line: 35, function: _jinja2_formatter, cwe: 94}
  - id: janeczku-calibre-web-224915b
    repo: https://github.com/janeczku/calibre-web
    pin: "088778969d75b26080d4f019c76b3b92d8244675"
    fixed: "224915bba1d372b207d68240f2766ea07486fb8e"
    language: python
    kind: application
    labels: model-labelled
    split: holdout
    sites:
      - {path: cps/epub.py, line: 178, function: parse_epub_cover, cwe: 611}
      - {path: cps/epub_helper.py, line: 61, function: get_content_opf, cwe: 611}
      - {path: cps/epub_helper.py, line: 65, function: get_content_opf, cwe: 611}
      - {path: cps/fb2.py, line: 32, function: get_fb2_info, cwe: 611}
      - {path: cps/services/goodreads_support.py, line: 95, cwe: 611}
  - id: janeczku-calibre-web-b5da0df
    repo: https://github.com/janeczku/calibre-web
    pin: "088778969d75b26080d4f019c76b3b92d8244675"
    fixed: "b5da0df42ad9b4f7525f39e065eee35dcf838098"
    language: python
    kind: application
    labels: model-labelled
    split: holdout
    sites:
      - {path: cps/db.py, line: 643, end_line: 644, cwe: 89}
      - {path: cps/db.py, line: 697, end_line: 698, cwe: 89}
  - id: joblib-joblib-54f4d21
    repo: https://github.com/joblib/joblib
    pin: "1f00a1c30a107342bfb77ef39c0d65f5991eb1bc"
    fixed: "54f4d21f098591c77b48c9acfffaa4cf0a45282b"
    language: python
    kind: library
    labels: model-labelled
    sites:
      - {path: joblib/parallel.py, line: 1054, end_line: 1058, function: __call__, cwe: 94}
  - id: pyload-pyload-7d73ba7
    repo: https://github.com/pyload/pyload
    pin: "6aa71cd99a6f510de7137d17ec99f930916704c0"
    fixed: "7d73ba7919e594d783b3411d7ddb87885aea782d"
    language: python
    kind: application
    labels: model-labelled
    split: holdout
    sites:
      - {path: src/pyload/core/utils/misc.py, line: 27, function: eval_js, cwe: 94}
  - id: simonw-datasette-1c514d6
    repo: https://github.com/simonw/datasette
    pin: "96226621325c5aa19e6a700efcd1b441006958fa"
    fixed: "1c514d69f6cc09c820c119e7bbf4dc75235e90cc"
    language: python
    kind: application
    labels: model-labelled
    sites:
      - {path: datasette/utils/asgi.py, line: 336, end_line: 342, function: asgi_send_redirect, cwe: 601}
  - id: simonw-datasette-8288950
    repo: https://github.com/simonw/datasette
    pin: "302c1df25d7a416afbb8bfd4bbfb7933e12a0998"
    fixed: "82889507cafa4b823e89af90b6674fd76653fb86"
    language: python
    kind: application
    labels: model-labelled
    sites:
      - {path: datasette/utils/asgi.py, line: 312, function: inner_static, cwe: 22}
  - id: GHSA-cf3w-g86h-35x4
    repo: https://github.com/carrierwaveuploader/carrierwave
    pin: "012702eb3ba1663452aa025831caa304d1a665c0"
    fixed: "387116f5c72efa42bc3938d946b4c8d2f22181b7"
    language: ruby
    kind: library
    labels: model-labelled
    split: holdout
    sites:
      - {path: lib/carrierwave/processing/rmagick.rb, line: 383, function: create_info_block, cwe: 94}
  - id: GHSA-fwcm-636p-68r5
    repo: https://github.com/carrierwaveuploader/carrierwave
    pin: "09f9f27c0259d5c644caf0e93cf2582f32784018"
    fixed: "012702eb3ba1663452aa025831caa304d1a665c0"
    language: ruby
    kind: library
    labels: model-labelled
    split: holdout
    sites:
      - {path: lib/carrierwave/downloader/base.rb, line: 26, function: download, cwe: 918}
  - id: fatfreecrm-fat_free_crm-9e2fab8
    repo: https://github.com/fatfreecrm/fat_free_crm
    pin: "c3de3a2f19fb6a92086f218ab02ba8e7be16cd99"
    fixed: "9e2fab82d66be72683d09d38c04d8005b359b6a0"
    language: ruby
    kind: application
    labels: model-labelled
    sites:
      - {path: app/controllers/home_controller.rb, line: 67, function: timeline, cwe: 89}
      - {path: app/controllers/home_controller.rb, line: 68, function: timeline, cwe: 89}
  - id: owen2345-camaleon-cms-b3b12b1
    repo: https://github.com/owen2345/camaleon-cms
    pin: "a916faedbe5b2db37de225355043b6237e5a9945"
    fixed: "b3b12b1e4a9e3fccaf5bb4330820fa7f8744e6bd"
    language: ruby
    kind: application
    labels: model-labelled
    sites:
      - {path: app/helpers/camaleon_cms/uploader_helper.rb, line: 74, function: upload_file, cwe: 22}
      - {path: app/uploaders/camaleon_cms_local_uploader.rb, line: 90, function: add_file, cwe: 22}
  - id: CVE-2019-10778
    repo: https://github.com/guybedford/devcert
    pin: "651bb8ebb97a029be13656c0476d48db85887451"
    fixed: "571f4e6d077f7f21c6aed655ae380d85a7a5d3b8"
    language: typescript
    kind: library
    labels: ossf-cve-benchmark
    split: holdout
    sites:
      - {path: src/install-authority.ts, line: 112, cwe: 78}
  - id: CVE-2019-15479
    repo: https://github.com/jameswlane/status-board
    pin: "115ccc389749a7a946d4e60563f1791ee2f39f7d"
    fixed: "19106617865406aa6f8edec036dcb1db427d5f71"
    language: typescript
    kind: application
    labels: ossf-cve-benchmark
    sites:
      - {path: src/webapp/routes/dashboard.ts, line: 94, cwe: 79}
