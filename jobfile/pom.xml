<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.github.callpipe</groupId>
    <artifactId>callpipe-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>callpipe-jobfile</artifactId>
  <description>Turns settings into jobs, with their connections, sources and sinks.</description>

  <properties>
    <module.name>io.github.callpipe.internal.jobfile</module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.github.callpipe</groupId>
      <artifactId>callpipe-formats</artifactId>
    </dependency>
    <dependency>
      <groupId>io.github.callpipe</groupId>
      <artifactId>callpipe-hop</artifactId>
    </dependency>
    <dependency>
      <groupId>org.snakeyaml</groupId>
      <artifactId>snakeyaml-engine</artifactId>
    </dependency>
    <dependency>
      <groupId>org.freemarker</groupId>
      <artifactId>freemarker</artifactId>
    </dependency>
    <dependency>
      <groupId>com.networknt</groupId>
      <artifactId>json-schema-validator</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
