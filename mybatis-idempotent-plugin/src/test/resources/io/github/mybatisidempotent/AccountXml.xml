<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE mapper PUBLIC "-//mybatis.org//DTD Mapper 3.0//EN" "https://mybatis.org/dtd/mybatis-3-mapper.dtd">
<mapper namespace="io.github.mybatisidempotent.AccountXml">
  <update id="saveSelective">
    update account
    <set>
      <if test="name != null">name = #{name,jdbcType=VARCHAR},</if>
      <if test="version != null">version = #{version,jdbcType=BIGINT},</if>
      point = #{point},
    </set>
    where id = #{id}
  </update>

  <update id="renameAll">
    <bind name="upper" value="name.toUpperCase()"/>
    UPDATE account SET name = #{upper}
    <where>
      <foreach collection="ids" item="id" separator=" OR ">id = #{id}</foreach>
    </where>
  </update>

  <delete id="softDelete">UPDATE account SET name = 'deleted' WHERE id = #{id}</delete>

  <update id="hardDelete">DELETE FROM account WHERE id = #{id}</update>

  <update id="saveTeam">
    UPDATE account SET point = 0 WHERE
    <foreach collection="members" item="m" separator=" OR ">(id = #{m.id} AND version = #{m.version})</foreach>
  </update>
</mapper>
