package io.github.mybatisidempotent.compatibility;

import com.baomidou.mybatisplus.annotation.TableName;
import com.baomidou.mybatisplus.core.mapper.BaseMapper;
import com.baomidou.mybatisplus.spring.service.IService;
import com.baomidou.mybatisplus.spring.service.impl.ServiceImpl;
import io.github.mybatisidempotent.VersionGuarded;
import io.github.mybatisidempotent.fixtures.DocSnippets;
import io.github.mybatisidempotent.fixtures.Vendor;
import org.apache.ibatis.annotations.Param;
import org.junit.jupiter.api.Test;
import org.springframework.boot.builder.SpringApplicationBuilder;

class WithoutLockerTest extends MyBatisPlusContract<WithoutLockerTest.Wallet> {
  @TableName("account")
  static class Wallet extends Row {
    Long version;

    @Override
    Long getVersion() {
      return version;
    }
  }

  interface WalletMapper extends BaseMapper<Wallet> {
    @Override
    @VersionGuarded
    int updateById(@Param("et") Wallet wallet);
  }

  static class WalletService extends ServiceImpl<WalletMapper, Wallet> {}

  @Override
  IService<Wallet> wallets() {
    return context.getBean(WalletService.class);
  }

  @Override
  Vendor vendor() {
    return Vendor.H2;
  }

  @Override
  SpringApplicationBuilder customize(SpringApplicationBuilder app) {
    return super.customize(app).sources(WalletService.class);
  }

  @Test
  void migrationGuideShowsCodeThatRuns() {
    DocSnippets.of("docs/guide/migrating.md")
        .assertAppearIn(
            "java",
            "compatibility/mybatis-plus/src",
            "compatibility/generated-mappers/src",
            "compatibility/src");
  }
}
