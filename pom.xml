<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd"
         child.project.url.inherit.append.path="false">
  <modelVersion>4.0.0</modelVersion>

  <groupId>io.github.mybatisidempotent</groupId>
  <artifactId>mybatis-idempotent-parent</artifactId>
  <version>0.1.0-SNAPSHOT</version>
  <packaging>pom</packaging>

  <name>mybatis-idempotent</name>
  <description>Makes MyBatis writes safe under races and retries.</description>
  <url>https://github.com/mybatisidempotent/mybatis-idempotent</url>

  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0.txt</url>
    </license>
  </licenses>

  <developers>
    <developer>
      <name>The mybatis-idempotent maintainers</name>
    </developer>
  </developers>

  <scm child.scm.url.inherit.append.path="false" child.scm.connection.inherit.append.path="false">
    <url>https://github.com/mybatisidempotent/mybatis-idempotent</url>
    <connection>scm:git:https://github.com/mybatisidempotent/mybatis-idempotent.git</connection>
  </scm>

  <modules>
    <module>src-test-fixtures</module>
    <module>mybatis-idempotent-plugin</module>
    <module>mybatis-idempotent-spring-boot-starter</module>
    <module>mybatis-idempotent-redis</module>
    <module>java8</module>
    <module>compatibility</module>
    <module>compatibility/dynamic-datasource</module>
    <module>compatibility/flex</module>
    <module>compatibility/shardingsphere</module>
    <module>compatibility/proxies</module>
    <module>compatibility/generated-mappers</module>
    <module>example-mapper-project</module>
    <module>fault-tests</module>
    <module>benchmarks</module>
  </modules>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <maven.compiler.failOnWarning>true</maven.compiler.failOnWarning>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <maven.deploy.skip>true</maven.deploy.skip>
    <project.build.outputTimestamp>2027-01-01T00:00:00Z</project.build.outputTimestamp>

    <mybatis.version>3.5.19</mybatis.version>
    <mybatis.next.version>3.6.0</mybatis.next.version>
    <mybatis-plus.version>3.5.18</mybatis-plus.version>
    <mybatis-starter.version>3.0.5</mybatis-starter.version>
    <spring-boot.version>3.5.16</spring-boot.version>
    <redisson.version>4.8.0</redisson.version>
    <archunit.version>1.5.1</archunit.version>
    <jvmdowngrader.version>1.3.3</jvmdowngrader.version>
    <junit.version>5.14.5</junit.version>
    <testcontainers.version>2.0.5</testcontainers.version>
    <!-- The last releases that run on Java 17. -->
    <error-prone.version>2.42.0</error-prone.version>
    <google-java-format.version>1.28.0</google-java-format.version>

    <error-prone.options>-Xplugin:ErrorProne -XepExcludedPaths:.*/target/generated-.*</error-prone.options>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>org.junit</groupId>
        <artifactId>junit-bom</artifactId>
        <version>${junit.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>io.github.mybatisidempotent</groupId>
        <artifactId>mybatis-idempotent-plugin</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.github.mybatisidempotent</groupId>
        <artifactId>mybatis-idempotent-spring-boot-starter</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.github.mybatisidempotent</groupId>
        <artifactId>src-test-fixtures</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>org.mybatis</groupId>
        <artifactId>mybatis</artifactId>
        <version>${mybatis.version}</version>
      </dependency>
      <!-- Named here so that Spring Boot 3's BOM cannot put the fixtures on Testcontainers 1. -->
      <dependency>
        <groupId>org.testcontainers</groupId>
        <artifactId>testcontainers</artifactId>
        <version>${testcontainers.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>org.jspecify</groupId>
      <artifactId>jspecify</artifactId>
      <version>1.0.1</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.assertj</groupId>
      <artifactId>assertj-core</artifactId>
      <version>3.27.7</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-clean-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-compiler-plugin</artifactId>
          <version>3.16.0</version>
          <configuration>
            <parameters>true</parameters>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <version>3.5.6</version>
          <configuration>
            <!-- Test JVMs are short-lived, and the second compiler would take a core from the servers. -->
            <argLine>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmx1g</argLine>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.5.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-enforcer-plugin</artifactId>
          <version>3.6.3</version>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-deploy-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
        <plugin>
          <groupId>org.codehaus.mojo</groupId>
          <artifactId>exec-maven-plugin</artifactId>
          <version>3.6.4</version>
        </plugin>
        <plugin>
          <groupId>com.diffplug.spotless</groupId>
          <artifactId>spotless-maven-plugin</artifactId>
          <version>3.11.0</version>
          <configuration>
            <java>
              <googleJavaFormat>
                <version>${google-java-format.version}</version>
              </googleJavaFormat>
            </java>
          </configuration>
        </plugin>
      </plugins>
    </pluginManagement>

    <plugins>
      <!-- The published modules need their parent. -->
      <plugin>
        <artifactId>maven-deploy-plugin</artifactId>
        <inherited>false</inherited>
        <configuration>
          <skip>false</skip>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- On unless -Dquick: the formatter check, Error Prone, NullAway, and warnings as errors. -->
    <profile>
      <id>checks</id>
      <activation>
        <property>
          <name>!quick</name>
        </property>
      </activation>
      <build>
        <plugins>
          <plugin>
            <groupId>com.diffplug.spotless</groupId>
            <artifactId>spotless-maven-plugin</artifactId>
            <executions>
              <execution>
                <phase>validate</phase>
                <goals>
                  <goal>check</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <configuration>
              <compilerArgs>
                <arg>-Xlint:all,-processing,-classfile,-path</arg>
                <arg>-XDcompilePolicy=simple</arg>
                <arg>--should-stop=ifError=FLOW</arg>
              </compilerArgs>
              <annotationProcessorPaths combine.children="append">
                <path>
                  <groupId>com.google.errorprone</groupId>
                  <artifactId>error_prone_core</artifactId>
                  <version>${error-prone.version}</version>
                </path>
                <path>
                  <groupId>com.uber.nullaway</groupId>
                  <artifactId>nullaway</artifactId>
                  <version>0.14.4</version>
                </path>
              </annotationProcessorPaths>
            </configuration>
            <executions>
              <execution>
                <id>default-compile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>${error-prone.options} -Xep:NullAway:ERROR -XepOpt:NullAway:AnnotatedPackages=io.github.mybatisidempotent</arg>
                  </compilerArgs>
                </configuration>
              </execution>
              <execution>
                <id>default-testCompile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>${error-prone.options} -Xep:NullAway:OFF -XepOpt:NullAway:OnlyNullMarked=true</arg>
                  </compilerArgs>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>

    <!-- The formatter's last release for Java 17 does not run on 25. -->
    <profile>
      <id>newer-jdk</id>
      <activation>
        <jdk>[21,)</jdk>
      </activation>
      <properties>
        <google-java-format.version>1.30.0</google-java-format.version>
      </properties>
    </profile>

    <!-- Only scripts/matrix has the JDK that this module needs. -->
    <profile>
      <id>java8</id>
      <modules>
        <module>compatibility/java8</module>
      </modules>
    </profile>

    <!-- A module is published if it has a module name, in src/main/MANIFEST.MF. -->
    <profile>
      <id>published</id>
      <activation>
        <file>
          <exists>src/main/MANIFEST.MF</exists>
        </file>
      </activation>
      <properties>
        <maven.deploy.skip>false</maven.deploy.skip>
        <maven.javadoc.skip>${quick}</maven.javadoc.skip>
      </properties>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-jar-plugin</artifactId>
            <configuration>
              <archive>
                <manifestFile>src/main/MANIFEST.MF</manifestFile>
              </archive>
            </configuration>
          </plugin>
          <plugin>
            <artifactId>maven-source-plugin</artifactId>
            <version>3.4.0</version>
            <executions>
              <execution>
                <goals>
                  <goal>jar-no-fork</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-javadoc-plugin</artifactId>
            <version>3.12.0</version>
            <configuration>
              <excludePackageNames>*.internal:*.internal.*</excludePackageNames>
              <doclint>all,-missing</doclint>
              <notimestamp>true</notimestamp>
              <quiet>true</quiet>
              <legacyMode>true</legacyMode>
              <detectOfflineLinks>false</detectOfflineLinks>
            </configuration>
            <executions>
              <execution>
                <goals>
                  <goal>jar</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
