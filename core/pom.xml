<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.github.callpipe</groupId>
    <artifactId>callpipe-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>callpipe-core</artifactId>
  <description>The library: planning, steps, the run loop and the dialects.</description>

  <dependencies>
    <dependency>
      <groupId>tools.jackson.core</groupId>
      <artifactId>jackson-core</artifactId>
    </dependency>
    <dependency>
      <groupId>io.github.callpipe</groupId>
      <artifactId>callpipe-testkit</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
