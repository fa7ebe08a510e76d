package io.github.mybatisidempotent.example.order;

import io.github.mybatisidempotent.example.http.PlainText;
import io.github.mybatisidempotent.spring.Idempotent;
import jakarta.validation.Valid;
import jakarta.validation.constraints.Min;
import jakarta.validation.constraints.NotNull;
import java.net.URI;
import java.util.UUID;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

@RestController
@RequestMapping(path = "/orders", produces = MediaType.APPLICATION_JSON_VALUE)
class OrderController {
  record Values(@PlainText String item, @NotNull @Min(1) Integer quantity) {}

  private final OrderMapper orders;

  OrderController(OrderMapper orders) {
    this.orders = orders;
  }

  @PostMapping
  @Idempotent(scope = "create-order", publicKeys = true)
  ResponseEntity<Order> create(@Valid @RequestBody Values values) {
    Order order = Order.of(UUID.randomUUID().toString(), values.item(), values.quantity());
    orders.create(order);
    return ResponseEntity.created(URI.create("/orders/" + order.id)).body(order);
  }

  @GetMapping("/{id}")
  Order read(@PathVariable long id) {
    return orders
        .find(id)
        .orElseThrow(() -> new ResponseStatusException(HttpStatus.NOT_FOUND, "No such order."));
  }
}
