package io.github.mybatisidempotent.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.mybatisidempotent.fixtures.RedisServer;
import io.github.mybatisidempotent.fixtures.TestDatabase;
import io.github.mybatisidempotent.fixtures.Vendor;
import io.github.mybatisidempotent.spring.OneTimeTokens;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import javax.sql.DataSource;
import org.apache.ibatis.session.SqlSessionFactory;
import org.mybatis.spring.mapper.MapperFactoryBean;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.client.codec.StringCodec;
import org.redisson.config.Config;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.transaction.support.TransactionTemplate;

/** One application on a given database and Redis. Two of them share nothing else. */
final class App implements AutoCloseable {
  @EnableAutoConfiguration
  @Import({Shop.class, Guarded.class})
  static class Beans {
    @Bean
    MapperFactoryBean<Shop.Accounts> accounts(SqlSessionFactory sessions) {
      MapperFactoryBean<Shop.Accounts> mapper = new MapperFactoryBean<>(Shop.Accounts.class);
      mapper.setSqlSessionFactory(sessions);
      return mapper;
    }
  }

  private final ConfigurableApplicationContext context;
  final Shop shop;
  final Guarded guarded;
  final OneTimeTokens tokens;
  final TransactionTemplate transaction;

  App(DataSource source, String redisUrl, String... settings) {
    context =
        new SpringApplicationBuilder(Beans.class)
            .bannerMode(Banner.Mode.OFF)
            .web(WebApplicationType.NONE)
            .initializers(
                (GenericApplicationContext beans) ->
                    beans.registerBean(DataSource.class, () -> new DelegatingDataSource(source)))
            .properties("spring.data.redis.url=" + redisUrl, "spring.flyway.enabled=false")
            .properties(settings)
            .run();
    shop = context.getBean(Shop.class);
    guarded = context.getBean(Guarded.class);
    tokens = context.getBean(OneTimeTokens.class);
    transaction = context.getBean(TransactionTemplate.class);
  }

  static TestDatabase database(Vendor vendor) {
    TestDatabase db = TestDatabase.create(vendor);
    db.execute(
        "CREATE TABLE account (id INT PRIMARY KEY, points INT)",
        "INSERT INTO account VALUES (1, 0)");
    return db;
  }

  /** A client of the test's own, to look at the server and to play another process. */
  static RedissonClient client(RedisServer redis) {
    Config config = new Config().setCodec(StringCodec.INSTANCE).setNettyThreads(1).setThreads(1);
    config.useSingleServer().setAddress(redis.url()).setConnectionMinimumIdleSize(1);
    return Redisson.create(config);
  }

  /** Sends one inline command on a new connection, and returns the first line of the answer. */
  static String command(RedisServer redis, String line) {
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), redis.port())) {
      socket.getOutputStream().write((line + "\r\n").getBytes(UTF_8));
      return new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8)).readLine();
    } catch (IOException e) {
      throw new IllegalStateException(e);
    }
  }

  void addPoint() {
    update("UPDATE account SET points = points + 1");
  }

  void update(String sql) {
    context.getBean(JdbcTemplate.class).update(sql);
  }

  String token() {
    return tokens.issue("form", Duration.ofMinutes(5));
  }

  @Override
  public void close() {
    context.close();
  }
}
