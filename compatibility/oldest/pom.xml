<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <!-- Not the folder above, whose dependencies older lines of Spring Boot do not manage. -->
  <parent>
    <groupId>io.github.mybatisidempotent</groupId>
    <artifactId>mybatis-idempotent-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>compatibility-oldest</artifactId>
  <name>mybatis-idempotent on the oldest stack</name>
  <description>The built jars on the oldest Spring Boot, MyBatis and Redisson, or on those that scripts/matrix names.</description>

  <properties>
    <maven.install.skip>true</maven.install.skip>

    <!-- Names of their own, so that setting them leaves the jars under test as they are. -->
    <stack.boot>2.5.15</stack.boot>
    <stack.mybatis-starter>2.2.2</stack.mybatis-starter>
    <stack.mybatis>3.5.9</stack.mybatis>
    <stack.redisson>3.23.5</stack.redisson>
    <stack.connector-j>8.0.33</stack.connector-j>
    <stack.redis-jar>mybatis-idempotent-redis</stack.redis-jar>
    <mybatis.version>${stack.mybatis}</mybatis.version>

    <!-- Tests of what came with Spring Boot 3.1. -->
    <stack.lacks>%regex[.*(ConnectionDetails|SslBundle)Test.java]</stack.lacks>

    <stack.skip>${skipTests}</stack.skip>

    <!-- A pattern of test classes. The default keeps the build short. -->
    <stack.tests>%regex[.*/(compatibility/(?!MariaDb|MySql|Stray)[A-Za-z0-9]+|MybatisSlice|KeyLocked|Settings)Test.*]</stack.tests>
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
        <groupId>org.springframework.boot</groupId>
        <artifactId>spring-boot-dependencies</artifactId>
        <version>${stack.boot}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>io.github.mybatisidempotent</groupId>
      <artifactId>${stack.redis-jar}</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.github.mybatisidempotent</groupId>
      <artifactId>src-test-fixtures</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.mybatis.spring.boot</groupId>
      <artifactId>mybatis-spring-boot-starter</artifactId>
      <version>${stack.mybatis-starter}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.mybatis.spring.boot</groupId>
      <artifactId>mybatis-spring-boot-starter-test</artifactId>
      <version>${stack.mybatis-starter}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.redisson</groupId>
      <artifactId>redisson</artifactId>
      <version>${stack.redisson}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.mysql</groupId>
      <artifactId>mysql-connector-j</artifactId>
      <version>${stack.connector-j}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.flywaydb</groupId>
      <artifactId>flyway-core</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.micrometer</groupId>
      <artifactId>micrometer-core</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.awaitility</groupId>
      <artifactId>awaitility</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-web</artifactId>
      <scope>test</scope>
    </dependency>
    <!-- Borrowed tests name the one, and Spring 5 acts on the other. -->
    <dependency>
      <groupId>jakarta.annotation</groupId>
      <artifactId>jakarta.annotation-api</artifactId>
      <version>2.1.1</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>javax.annotation</groupId>
      <artifactId>javax.annotation-api</artifactId>
      <version>1.3.2</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>javax.transaction</groupId>
      <artifactId>javax.transaction-api</artifactId>
      <version>1.3</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-json</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <testResources>
      <testResource>
        <directory>../../mybatis-idempotent-redis/src/test/resources</directory>
      </testResource>
    </testResources>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <executions>
          <execution>
            <id>default-testCompile</id>
            <configuration>
              <!-- The other modules run the checks on the sources that are borrowed here. -->
              <compilerArgs combine.self="override"/>
              <annotationProcessorPaths combine.self="override"/>
              <proc>none</proc>
              <failOnWarning>false</failOnWarning>
              <compileSourceRoots>
                <root>${project.basedir}/../src/test/java</root>
                <root>${project.basedir}/../boot4/src/test/java</root>
                <root>${project.basedir}/../../mybatis-idempotent-spring-boot-starter/src/test/java</root>
                <root>${project.basedir}/../../mybatis-idempotent-redis/src/test/java</root>
                <root>${project.basedir}/src/test/java</root>
              </compileSourceRoots>
              <testExcludes>
                <exclude>**/ArchitectureTest.java</exclude>
                <exclude>**/MigrationToolsTest.java</exclude>
                <exclude>${stack.lacks}</exclude>
              </testExcludes>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- So that -DskipTests can skip the modules that build the jars, and not this one. -->
          <skipTests>${stack.skip}</skipTests>
          <!-- A test that needs a web server asks for one. -->
          <systemPropertyVariables>
            <spring.main.web-application-type>none</spring.main.web-application-type>
          </systemPropertyVariables>
          <includes>
            <include>${stack.tests}</include>
          </includes>
        </configuration>
        <executions>
          <execution>
            <id>default-test</id>
            <configuration>
              <excludes>
                <exclude>**/mybatisidempotent/spring/**</exclude>
                <exclude>**/*$*</exclude>
              </excludes>
            </configuration>
          </execution>
          <!-- The starter's tests lock within the process, which it refuses beside the Redis module. -->
          <execution>
            <id>without-redis</id>
            <goals>
              <goal>test</goal>
            </goals>
            <configuration>
              <classpathDependencyExcludes>
                <exclude>io.github.mybatisidempotent:${stack.redis-jar}</exclude>
              </classpathDependencyExcludes>
              <excludes>
                <exclude>**/mybatisidempotent/compatibility/**</exclude>
                <exclude>**/mybatisidempotent/redis/**</exclude>
                <exclude>**/*$*</exclude>
              </excludes>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <skipIfEmpty>true</skipIfEmpty>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- The Flyway of Spring Boot 2.7 and later has MySQL in a jar of its own. -->
    <profile>
      <id>flyway-mysql</id>
      <dependencies>
        <dependency>
          <groupId>org.flywaydb</groupId>
          <artifactId>flyway-mysql</artifactId>
          <scope>test</scope>
        </dependency>
      </dependencies>
    </profile>

    <!-- The Java 8 jars, on the JDK that scripts/matrix names. -->
    <profile>
      <id>java8</id>
      <properties>
        <stack.redis-jar>mybatis-idempotent-redis-java8</stack.redis-jar>
      </properties>
      <build>
        <plugins>
          <plugin>
            <groupId>org.codehaus.mojo</groupId>
            <artifactId>exec-maven-plugin</artifactId>
            <executions>
              <!-- The tests and the fixtures have to run on that JDK too. -->
              <execution>
                <phase>process-test-classes</phase>
                <goals>
                  <goal>exec</goal>
                </goals>
                <configuration>
                  <executable>${java.home}/bin/java</executable>
                  <workingDirectory>${project.build.directory}</workingDirectory>
                  <classpathScope>test</classpathScope>
                  <arguments>
                    <argument>-cp</argument>
                    <argument>../../../java8/plugin/target/dependency/jvmdowngrader-${jvmdowngrader.version}-all.jar</argument>
                    <argument>../../../java8/Downgrade.java</argument>
                    <argument>${stack.java}</argument>
                    <classpath/>
                    <argument>downgraded</argument>
                    <argument>../../../src-test-fixtures/target/classes</argument>
                    <argument>test-classes</argument>
                  </arguments>
                </configuration>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-surefire-plugin</artifactId>
            <configuration>
              <jvm>${stack.jvm}</jvm>
              <testClassesDirectory>${project.build.directory}/downgraded</testClassesDirectory>
              <!-- The tests' handlers return records, which have no getters once they are downgraded. -->
              <systemPropertyVariables>
                <spring.jackson.visibility.field>any</spring.jackson.visibility.field>
              </systemPropertyVariables>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
