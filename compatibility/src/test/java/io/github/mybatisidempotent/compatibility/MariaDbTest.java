package io.github.mybatisidempotent.compatibility;

import io.github.mybatisidempotent.fixtures.Vendor;

class MariaDbTest extends ServiceContract {
  @Override
  Vendor vendor() {
    return Vendor.MARIADB;
  }
}
