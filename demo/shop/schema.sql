create schema shop;

create table orders (
    id text primary key,
    total numeric not null,
    refunded numeric not null default 0,
    placed_on date not null,
    revision int not null default 1
);

create table refunds (
    operation_id text primary key,
    order_id text not null references orders,
    amount numeric not null
);

-- Invented orders.
insert into orders (id, total, placed_on) values
    ('A-1001', 80, current_date - 5),
    ('A-1002', 1200, current_date - 45),
    ('A-1003', 60, current_date - 200);
