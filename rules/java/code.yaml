# Script engines, expression languages, templates, reflection and JNDI.
language: java

aliases:
  java.lang.Class: [java.lang.Class.forName, ~.loadClass, ~.ClassUtils.forName, ~.ClassUtils.getClass]
  spring.Expression: [org.springframework.expression.Expression, "org.springframework.expression.**.{parseExpression,parseRaw}"]

meanings:
  keep:
    - ~.{loadClass,forName}(0)
    - ~.ClassUtils.getClass(0)
    - java.lang.Class.{getMethod,getDeclaredMethod}(this, 0)

sources:
  - families: [code]
    api:
      - "{javax,jakarta}.validation.ConstraintValidator.isValid.$0"

sanitisers:
  - families: [code]
    api: [java.lang.Class.asSubclass]

guards:
  - families: [code]
    api: [~.isAssignableFrom]

rules:
  - id: java.code.script
    family: code
    sinks:
      - javax.script.**.{eval,compile}
      - "{jdk,org}.**.nashorn.**.{eval,compile}"
      - groovy.lang.GroovyShell.{evaluate,parse,run}
      - groovy.lang.GroovyClassLoader.parseClass
      - groovy.util.Eval.{me,x,xy,xyz}(last)
      - bsh.Interpreter.eval
      - org.mozilla.javascript.Context.**.{evaluateString,evaluateReader}(1)
      - org.mozilla.javascript.Context.**.compileString
      - org.graalvm.polyglot.Context.**.eval(last)
      - org.python.util.PythonInterpreter.{exec,eval}
      - org.jruby.embed.ScriptingContainer.runScriptlet
      - org.codehaus.janino.*.cook
      - jdk.jshell.JShell.**.eval
    bad:
      - |
        class A { void f(javax.servlet.ServletRequest in, javax.script.ScriptEngine e) { e.eval(in.getParameter("sum")); } }
    good:
      - |
        class A { void f(javax.servlet.ServletRequest in, javax.script.ScriptEngine e) { e.put("a", in.getParameter("a")); e.eval("a + 1"); } }

  - id: java.code.expression
    family: code
    cwe: 917
    sinks:
      - api: ["spring.Expression.{getValue,setValue,getValueType}(this)"]
        unless: {0: ".*SimpleEvaluationContext.*"}
      - ognl.Ognl.{getValue,setValue}
      - ~.{OgnlUtil,ValueStack,getValueStack}.{getValue,setValue,findValue,findString,callMethod}
      - ~.TextParseUtil.translateVariables
      - org.mvel2.MVEL.{eval,evalToString,evalToBoolean,executeExpression}
      - org.mvel2.templates.TemplateRuntime.{eval,execute}
      - api: ["org.apache.commons.jexl{,2,3}.**.{createExpression,createScript,createTemplate}"]
        without: ["~.{sandbox,permissions}"]
        nearby: file
      - "{javax,jakarta}.{el,faces}.**.{createValueExpression,createMethodExpression,evaluateExpressionGet}(1)"
      - "{javax,jakarta}.el.ELProcessor.{eval,getValue,setValue}"
      - ~.buildConstraintViolationWithTemplate
      - org.apache.commons.jxpath.JXPathContext.**.{getValue,iterate,selectNodes,selectSingleNode}
      - org.apache.commons.text.StringSubstitutor.createInterpolator.replace
      - com.googlecode.aviator.AviatorEvaluator.**.{execute,compile}
      - com.ql.util.express.ExpressRunner.execute
    bad:
      - |
        class A { void f(javax.servlet.ServletRequest in, org.springframework.expression.ExpressionParser p) { p.parseExpression(in.getParameter("e")).getValue(); } }
    good:
      - |
        class A { void f(javax.servlet.ServletRequest in, org.springframework.expression.ExpressionParser p) { p.parseExpression("length()").getValue(in.getParameter("e")); } }

  - id: java.code.template
    family: code
    cwe: 1336
    sinks:
      - org.apache.velocity.**.{Velocity,VelocityEngine,RuntimeInstance,RuntimeServices}.evaluate(3)
      - org.apache.velocity.**.StringResourceRepository.putStringResource(1)
      - api: [freemarker.template.Template(1), freemarker.cache.StringTemplateLoader.putTemplate(1)]
        without: [~.setNewBuiltinClassResolver]
        nearby: file
      - org.thymeleaf.**.*TemplateEngine.process
      - ~.PebbleEngine.**.getLiteralTemplate
      - com.hubspot.jinjava.Jinjava.{render,renderForResult}
      - com.github.jknack.handlebars.Handlebars.compileInline
      - groovy.text.**.createTemplate
    bad:
      - |
        class A { void f(javax.servlet.ServletRequest in, com.hubspot.jinjava.Jinjava j) { j.render("Hi " + in.getParameter("name"), null); } }
    good:
      - |
        class A { void f(javax.servlet.ServletRequest in, com.hubspot.jinjava.Jinjava j) { j.render("Hi {{ name }}", in.getParameterMap()); } }

  - id: java.code.reflection
    family: code
    cwe: 470
    severity: high
    message: Untrusted input chooses the class that is instantiated.
    advice: Pick the class from a fixed list, or check that it has the expected type before making an instance.
    sinks:
      - api:
          - java.lang.Class.**.newInstance(this)
          - java.lang.reflect.Constructor.newInstance(this)
          - java.net.URLClassLoader
          - java.lang.System.{load,loadLibrary}
        trusts_callers: true
    bad:
      - |
        class A { void f(javax.servlet.ServletRequest in) { Class.forName(in.getParameter("type")).newInstance(); } }
    good:
      - |
        class A { void f(javax.servlet.ServletRequest in) {
          Class<?> type = Class.forName(in.getParameter("type"));
          if (Runnable.class.isAssignableFrom(type)) type.newInstance(); } }

  - id: java.code.jndi
    family: code
    cwe: 74
    message: Untrusted input chooses a JNDI name, which can load code from another host.
    advice: Look up only names from a fixed list.
    sinks:
      - api:
          - javax.naming.**.{,Initial}{,Dir,Ldap}Context.{lookup,doLookup,lookupLink}
          - org.springframework.jndi.Jndi{Template,LocatorDelegate}.lookup
          - javax.management.remote.JMXConnectorFactory.connect
        trusts_callers: true
    bad:
      - |
        class A { void f(javax.servlet.ServletRequest in) { new javax.naming.InitialContext().lookup(in.getParameter("name")); } }
    good:
      - |
        class A { void f() { new javax.naming.InitialContext().lookup("java:comp/env/jdbc/shop"); } }
