alter table operations add reply_fields json;
