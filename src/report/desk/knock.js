// Runs on the page for an address without the key, such as a bookmark. It asks again with the key that desk.js kept.
"use strict";
{
  const address = new URL(location.href);
  const key = localStorage.getItem("key");
  if (key && key !== address.searchParams.get("key")) {
    document.documentElement.hidden = true;
    address.searchParams.set("key", key);
    location.replace(address);
  }
}
