# Readers that build objects of whatever classes their input names.
language: java

rules:
  - id: java.deserialization.objects
    family: deserialization
    sinks:
      - api: ["java.io.ObjectInput{,Stream}.{readObject,readUnshared}(this)"]
        nearby: file
        with: [java.io.ObjectInputStream]
        without: [~.setObjectInputFilter, java.io.ObjectStreamClass.getName]
      - java.beans.XMLDecoder.readObject(this)
      - org.{apache,springframework}.**.SerializationUtils.deserialize
      - cn.hutool.**.{ObjectUtil,SerializeUtil}.deserialize
      - com.{caucho,alibaba}.**.{Hessian,Hessian2,Burlap}Input.readObject(this)
      - com.cedarsoftware.util.io.JsonReader.jsonToJava
      - org.ho.yaml.Yaml.{load,loadType}
      - com.esotericsoftware.yamlbeans.YamlReader.read(this)
      - api: [com.thoughtworks.xstream.XStream.fromXML]
        nearby: file
        without: ["~.{allowTypes,allowTypesByWildcard,allowTypeHierarchy,setupDefaultSecurity}"]
      - api: ["org.yaml.snakeyaml.Yaml.{load,loadAs,loadAll}"]
        nearby: file
        without: [~.SafeConstructor]
      - api: ["com.esotericsoftware.kryo{,5}.Kryo.readClassAndObject"]
        nearby: file
        without:
          - api: [~.setRegistrationRequired]
            when: {0: "true"}
      - api: [~.ObjectMapper.readValue]
        nearby: file
        with: [~.enableDefaultTyping]
      - api: ["com.alibaba.fastjson.JSON{,Object}.{parse,parseObject}"]
        when: {1..: ".*SupportAutoType"}
    bad:
      - |
        class A { void f(javax.servlet.ServletRequest in) { new java.io.ObjectInputStream(in.getInputStream()).readObject(); } }
    good:
      - |
        import org.yaml.snakeyaml.*;
        class A { void f(javax.servlet.ServletRequest in) { new Yaml(new org.yaml.snakeyaml.constructor.SafeConstructor()).load(in.getReader()); } }
