<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.github.callpipe</groupId>
    <artifactId>callpipe-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>callpipe-spark</artifactId>
  <description>Enriches a Spark Dataset through a routine, and writes one into it.</description>

  <properties>
    <module.name>io.github.callpipe.spark</module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.github.callpipe</groupId>
      <artifactId>callpipe-core</artifactId>
    </dependency>
    <!-- For job files. Spark brings the rows, so nothing that reads files is needed. -->
    <dependency>
      <groupId>io.github.callpipe</groupId>
      <artifactId>callpipe-jobfile</artifactId>
      <exclusions>
        <exclusion>
          <groupId>io.github.callpipe</groupId>
          <artifactId>callpipe-formats</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>io.github.callpipe</groupId>
      <artifactId>callpipe-formats</artifactId>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <!-- These two are only for the jar that holds everything. -->
    <dependency>
      <groupId>org.postgresql</groupId>
      <artifactId>postgresql</artifactId>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>org.mariadb.jdbc</groupId>
      <artifactId>mariadb-java-client</artifactId>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-sql_2.13</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>io.github.callpipe</groupId>
      <artifactId>callpipe-testkit</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <!-- For PublishedTest. -->
          <execution>
            <phase>generate-test-resources</phase>
            <goals>
              <goal>build-classpath</goal>
            </goals>
            <configuration>
              <includeScope>runtime</includeScope>
              <outputFile>${project.build.directory}/runtime-classpath</outputFile>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-javadoc-plugin</artifactId>
      </plugin>
      <!-- callpipe-spark-VERSION-all.jar, for spark.jars. Libraries of which Spark has or may get its own version are renamed. -->
      <plugin>
        <artifactId>maven-shade-plugin</artifactId>
        <version>3.6.2</version>
        <executions>
          <execution>
            <goals>
              <goal>shade</goal>
            </goals>
            <configuration>
              <shadedArtifactAttached>true</shadedArtifactAttached>
              <shadedClassifierName>all</shadedClassifierName>
              <createDependencyReducedPom>false</createDependencyReducedPom>
              <artifactSet>
                <includes>
                  <include>io.github.callpipe:*</include>
                  <include>tools.jackson.core:*</include>
                  <include>org.snakeyaml:*</include>
                  <include>org.freemarker:*</include>
                  <include>org.postgresql:*</include>
                  <include>org.mariadb.jdbc:*</include>
                </includes>
              </artifactSet>
              <relocations>
                <relocation>
                  <pattern>tools.jackson</pattern>
                  <shadedPattern>io.github.callpipe.internal.shaded.jackson</shadedPattern>
                </relocation>
                <relocation>
                  <pattern>org.snakeyaml</pattern>
                  <shadedPattern>io.github.callpipe.internal.shaded.snakeyaml</shadedPattern>
                </relocation>
                <relocation>
                  <pattern>freemarker</pattern>
                  <shadedPattern>io.github.callpipe.internal.shaded.freemarker</shadedPattern>
                </relocation>
              </relocations>
              <filters>
                <filter>
                  <artifact>*:*</artifact>
                  <excludes>
                    <exclude>**/module-info.class</exclude>
                    <exclude>META-INF/MANIFEST.MF</exclude>
                    <exclude>META-INF/*.SF</exclude>
                    <exclude>META-INF/*.RSA</exclude>
                  </excludes>
                </filter>
              </filters>
              <transformers>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ServicesResourceTransformer"/>
                <transformer implementation="org.apache.maven.plugins.shade.resource.AppendingTransformer">
                  <resource>META-INF/LICENSE</resource>
                </transformer>
                <transformer implementation="org.apache.maven.plugins.shade.resource.AppendingTransformer">
                  <resource>META-INF/NOTICE</resource>
                </transformer>
                <transformer implementation="org.apache.maven.plugins.shade.resource.IncludeResourceTransformer">
                  <resource>META-INF/LICENSE-mariadb-java-client</resource>
                  <file>${project.basedir}/../cli/src/release/licenses/LGPL-2.1.txt</file>
                </transformer>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ManifestResourceTransformer">
                  <manifestEntries>
                    <Multi-Release>true</Multi-Release>
                  </manifestEntries>
                </transformer>
              </transformers>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <argLine>${tests.jvm} --add-opens java.base/sun.util.calendar=ALL-UNNAMED --add-opens java.base/sun.nio.ch=ALL-UNNAMED --add-opens java.base/java.nio=ALL-UNNAMED</argLine>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
