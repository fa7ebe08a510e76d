<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.github.mybatisidempotent</groupId>
    <artifactId>compatibility</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>compatibility-boot4</artifactId>
  <name>mybatis-idempotent on Spring Boot 4</name>

  <properties>
    <!-- The newest line that MyBatis's starter supports. -->
    <spring-boot.version>4.1.3</spring-boot.version>
    <mybatis-starter.version>4.1.0</mybatis-starter.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.mybatis.spring.boot</groupId>
      <artifactId>mybatis-spring-boot-starter</artifactId>
      <version>${mybatis-starter.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-flyway</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.github.mybatisidempotent</groupId>
      <artifactId>mybatis-idempotent-redis</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <!-- The other modules have no AspectJ, so both kinds of proxy creator are covered. -->
    <dependency>
      <groupId>org.aspectj</groupId>
      <artifactId>aspectjweaver</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-jackson</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
