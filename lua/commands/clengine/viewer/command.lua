--- A public name of clengine.raycast.view.
return (require "clengine.raycast.view")
