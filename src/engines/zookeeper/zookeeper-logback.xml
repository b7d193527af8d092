<configuration>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <encoder>
      <pattern>%d{ISO8601} %-5p [%t] %c{0} - %m%n</pattern>
    </encoder>
  </appender>
  <!-- At INFO these log every readiness probe. -->
  <logger name="org.apache.zookeeper.server.NIOServerCnxn" level="WARN"/>
  <logger name="org.apache.zookeeper.server.NettyServerCnxn" level="WARN"/>
  <root level="${ZOO_LOG_LEVEL:-INFO}">
    <appender-ref ref="console"/>
  </root>
</configuration>
