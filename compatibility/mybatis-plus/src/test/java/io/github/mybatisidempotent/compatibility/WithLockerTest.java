package io.github.mybatisidempotent.compatibility;

import com.baomidou.mybatisplus.annotation.TableName;
import com.baomidou.mybatisplus.annotation.Version;
import com.baomidou.mybatisplus.core.mapper.BaseMapper;
import com.baomidou.mybatisplus.extension.plugins.MybatisPlusInterceptor;
import com.baomidou.mybatisplus.extension.plugins.inner.OptimisticLockerInnerInterceptor;
import com.baomidou.mybatisplus.spring.service.IService;
import com.baomidou.mybatisplus.spring.service.impl.ServiceImpl;
import io.github.mybatisidempotent.VersionGuarded;
import io.github.mybatisidempotent.fixtures.Vendor;
import org.apache.ibatis.annotations.Param;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.annotation.Bean;

class WithLockerTest extends MyBatisPlusContract<WithLockerTest.LockedWallet> {
  @TableName("account")
  static class LockedWallet extends Row {
    @Version Long version;

    @Override
    Long getVersion() {
      return version;
    }
  }

  interface LockedWalletMapper extends BaseMapper<LockedWallet> {
    @Override
    @VersionGuarded
    int updateById(@Param("et") LockedWallet wallet);
  }

  static class LockedWalletService extends ServiceImpl<LockedWalletMapper, LockedWallet> {}

  @Override
  IService<LockedWallet> wallets() {
    return context.getBean(LockedWalletService.class);
  }

  static class Locker {
    @Bean
    MybatisPlusInterceptor locker() {
      MybatisPlusInterceptor interceptor = new MybatisPlusInterceptor();
      interceptor.addInnerInterceptor(new OptimisticLockerInnerInterceptor());
      return interceptor;
    }
  }

  @Override
  Vendor vendor() {
    return Vendor.MYSQL;
  }

  @Override
  SpringApplicationBuilder customize(SpringApplicationBuilder app) {
    return super.customize(app).sources(Locker.class, LockedWalletService.class);
  }
}
