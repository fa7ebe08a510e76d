<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE mapper PUBLIC "-//mybatis.org//DTD Mapper 3.0//EN" "https://mybatis.org/dtd/mybatis-3-mapper.dtd">
<mapper namespace="io.github.mybatisidempotent.example.account.AccountMapper">

  <select id="find" resultType="io.github.mybatisidempotent.example.account.Account">
    SELECT id, owner, points, version FROM idem_example_account WHERE id = #{id}
  </select>

  <insert id="create" useGeneratedKeys="true" keyProperty="id">
    INSERT INTO idem_example_account (owner, points, version)
    VALUES (#{owner}, #{points}, #{version})
  </insert>

  <!-- The plugin adds the version check to these two. -->
  <update id="update">
    UPDATE idem_example_account SET owner = #{owner}, points = #{points} WHERE id = #{id}
  </update>

  <delete id="delete">
    DELETE FROM idem_example_account WHERE id = #{id}
  </delete>
</mapper>
