<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE generatorConfiguration PUBLIC "-//mybatis.org//DTD MyBatis Generator Configuration 1.0//EN"
  "http://mybatis.org/dtd/mybatis-generator-config_1_0.dtd">
<generatorConfiguration>
  <context id="xml" targetRuntime="MyBatis3">
    <jdbcConnection driverClass="org.h2.Driver" connectionURL="jdbc:h2:mem:generator;DATABASE_TO_LOWER=true;DB_CLOSE_DELAY=-1"/>
    <javaModelGenerator targetPackage="shop" targetProject="MAVEN"/>
    <sqlMapGenerator targetPackage="shop" targetProject="MAVEN"/>
    <javaClientGenerator type="XMLMAPPER" targetPackage="shop" targetProject="MAVEN"/>
    <table tableName="item">
      <property name="ignoreQualifiersAtRuntime" value="true"/>
      <generatedKey column="id" sqlStatement="MySql" identity="true"/>
    </table>
  </context>
  <context id="annotations" targetRuntime="MyBatis3">
    <jdbcConnection driverClass="org.h2.Driver" connectionURL="jdbc:h2:mem:generator;DATABASE_TO_LOWER=true;DB_CLOSE_DELAY=-1"/>
    <javaModelGenerator targetPackage="shop" targetProject="MAVEN"/>
    <javaClientGenerator type="ANNOTATEDMAPPER" targetPackage="shop" targetProject="MAVEN"/>
    <table tableName="note">
      <property name="ignoreQualifiersAtRuntime" value="true"/>
      <generatedKey column="id" sqlStatement="JDBC"/>
    </table>
  </context>
</generatorConfiguration>
