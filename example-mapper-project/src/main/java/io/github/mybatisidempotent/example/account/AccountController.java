package io.github.mybatisidempotent.example.account;

import io.github.mybatisidempotent.example.http.IfMatch;
import io.github.mybatisidempotent.example.http.PlainText;
import io.github.mybatisidempotent.spring.Idempotent;
import io.github.mybatisidempotent.spring.RetryOnStale;
import jakarta.validation.Valid;
import jakarta.validation.constraints.Max;
import jakarta.validation.constraints.Min;
import jakarta.validation.constraints.NotNull;
import java.net.URI;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping(path = "/accounts", produces = MediaType.APPLICATION_JSON_VALUE)
class AccountController {
  record Values(@PlainText String owner, @NotNull @Min(0) @Max(Account.MAX_POINTS) Long points) {}

  record Change(@NotNull Integer delta) {}

  private final AccountService accounts;

  AccountController(AccountService accounts) {
    this.accounts = accounts;
  }

  @PostMapping
  @Idempotent(scope = "create-account", publicKeys = true)
  ResponseEntity<Account> create(@Valid @RequestBody Values values) {
    Account account = accounts.create(values.owner(), values.points());
    return ResponseEntity.created(URI.create("/accounts/" + account.id))
        .eTag(IfMatch.tag(account.version))
        .body(account);
  }

  @GetMapping("/{id}")
  ResponseEntity<Account> read(@PathVariable long id, @RequestHeader HttpHeaders headers) {
    return ok(accounts.read(id, IfMatch.optional(headers)));
  }

  @PutMapping("/{id}")
  ResponseEntity<Account> replace(
      @PathVariable long id,
      @RequestHeader HttpHeaders headers,
      @Valid @RequestBody Values values) {
    return ok(accounts.replace(id, IfMatch.required(headers), values.owner(), values.points()));
  }

  @DeleteMapping("/{id}")
  ResponseEntity<Void> delete(@PathVariable long id, @RequestHeader HttpHeaders headers) {
    accounts.delete(id, IfMatch.required(headers));
    return ResponseEntity.noContent().build();
  }

  @PostMapping("/{id}/points")
  @Idempotent(scope = "add-points", publicKeys = true)
  @RetryOnStale
  ResponseEntity<Account> addPoints(
      @PathVariable long id,
      @RequestHeader HttpHeaders headers,
      @Valid @RequestBody Change change) {
    return ok(accounts.addPoints(id, IfMatch.optional(headers), change.delta()));
  }

  private static ResponseEntity<Account> ok(Account account) {
    return ResponseEntity.ok().eTag(IfMatch.tag(account.version)).body(account);
  }
}
